/* The cprim command's arguments. docs/command.md is the manual. */
#include "commands.h"
#include "fail.h"

#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: cprim info\n"
    "       cprim topk FILE.npy -k K [options]\n"
    "       cprim tune [ALGORITHM...] [options]\n"
    "       cprim --help | --version\n"
    "\n"
    "info   shows the devices, the compiler and the kernel cache, and why a GPU is unusable\n"
    "topk   selects the K largest items along the last axis, best first\n"
    "  --smallest          select the smallest instead\n"
    "  --device cpu|gpu    default: the GPU if it is usable, else the CPU\n"
    "  --values OUT.npy    save the values\n"
    "  --indices OUT.npy   save the indices, as int64\n"
    "  --bfloat16          read items of type V2 as bfloat16\n"
    "  With no output named, the result is printed. The name - is standard input or output.\n"
    "tune   searches for faster policies on the GPU, and writes them into the tuning headers\n"
    "  --seconds S         for all algorithms together; default: 20 to 160 for each\n"
    "  --headers FOLDER    default: src/tuning\n"
    "  --check             only time each row of each table, and compare its result with the CPU's\n";

static int64_t parse_k(const char *text) {
    char *end = nullptr;
    errno = 0;
    const long long k = strtoll(text, &end, 10);
    if (errno || end == text || *end || k < 0)
        fail(EXIT_USAGE, "-k is '%s', but must be a whole number from 0 to the length of a row", text);
    return k;
}

static int parse_device(const char *text) {
    if (strcmp(text, "cpu") == 0) return ONLY_CPU;
    if (strcmp(text, "gpu") == 0) return ONLY_GPU;
    fail(EXIT_USAGE, "--device is '%s', but must be cpu or gpu", text);
}

static void set_path(const char **path, const char *what, const char *text) {
    if (*path) fail(EXIT_USAGE, "%s is given twice: '%s' and '%s'", what, *path, text);
    if (!*text) fail(EXIT_USAGE, "%s is an empty name", what);
    *path = text;
}

static struct topk_options parse_topk(int count, char **words) {
    enum { NOT_AN_OPTION = 1, SMALLEST = 256, DEVICE, VALUES, INDICES, BFLOAT16 };
    static const struct option known[] = {
        {"smallest", no_argument, nullptr, SMALLEST},   {"device", required_argument, nullptr, DEVICE},
        {"values", required_argument, nullptr, VALUES}, {"indices", required_argument, nullptr, INDICES},
        {"bfloat16", no_argument, nullptr, BFLOAT16},   {nullptr, 0, nullptr, 0},
    };
    struct topk_options options = {.k = -1};
    for (int word = optind, option = 0; (option = getopt_long(count, words, "-:k:", known, nullptr)) != -1;
         word = optind)
        switch (option) {
        case NOT_AN_OPTION: set_path(&options.input, "the input", optarg); break;
        case 'k': options.k = parse_k(optarg); break;
        case SMALLEST: options.smallest = true; break;
        case DEVICE: options.device = parse_device(optarg); break;
        case VALUES: set_path(&options.values, "--values", optarg); break;
        case INDICES: set_path(&options.indices, "--indices", optarg); break;
        case BFLOAT16: options.bfloat16 = true; break;
        case ':': fail(EXIT_USAGE, "%s needs a value", words[word]);
        default: fail(EXIT_USAGE, "unknown option '%s'", words[word]);
        }
    for (; optind < count; optind++) set_path(&options.input, "the input", words[optind]); /* after -- */
    if (!options.input) fail(EXIT_USAGE, "topk needs an input file");
    if (options.k < 0) fail(EXIT_USAGE, "topk needs -k, the number of items to select");
    return options;
}

static double parse_seconds(const char *text) {
    char *end = nullptr;
    const double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= 1e6))
        fail(EXIT_USAGE, "--seconds is '%s', but must be a number above 0, up to a million", text);
    return seconds;
}

static struct tune_options parse_tune(int count, char **words) {
    enum { SECONDS = 256, HEADERS, CHECK };
    static const struct option known[] = {{"seconds", required_argument, nullptr, SECONDS},
                                          {"headers", required_argument, nullptr, HEADERS},
                                          {"check", no_argument, nullptr, CHECK},
                                          {nullptr, 0, nullptr, 0}};
    struct tune_options options = {};
    for (int option = 0; (option = getopt_long(count, words, ":", known, nullptr)) != -1;) switch (option) {
        case SECONDS: options.seconds = parse_seconds(optarg); break;
        case HEADERS: set_path(&options.headers, "--headers", optarg); break;
        case CHECK: options.only_checks = true; break;
        case ':': fail(EXIT_USAGE, "%s needs a value", words[optind - 1]);
        default:
            if (optopt && optopt < SECONDS) fail(EXIT_USAGE, "unknown option '-%c'", optopt);
            fail(EXIT_USAGE, "unknown option '%s'", words[optind - 1]);
        }
    if (count - optind > MAX_NAMED_ALGORITHMS) fail(EXIT_USAGE, "tune takes at most %d names", MAX_NAMED_ALGORITHMS);
    for (int at = optind; at < count; at++) options.names[at - optind] = words[at];
    if (options.only_checks && (options.seconds || options.headers))
        fail(EXIT_USAGE, "--check searches and writes nothing, so it takes neither --seconds nor --headers");
    if (!options.headers) options.headers = "src/tuning";
    return options;
}

static bool asks_for_help(int count, char **words) {
    for (int at = 1; at < count && strcmp(words[at], "--") != 0; at++)
        if (strcmp(words[at], "--help") == 0 || strcmp(words[at], "-h") == 0) return true;
    return false;
}

int main(int count, char **words) {
    setlocale(LC_CTYPE, ""); /* for file names in messages; numbers keep the C locale */
    if (count < 2) fail(EXIT_USAGE, "name a command: info, topk or tune");
    if (asks_for_help(count, words)) {
        fputs(help, stdout);
    } else if (strcmp(words[1], "--version") == 0) {
        printf("cprim %s\n", cprim_version());
    } else if (strcmp(words[1], "info") == 0) {
        if (count > 2) fail(EXIT_USAGE, "info takes no arguments, but got '%s'", words[2]);
        run_info();
    } else if (strcmp(words[1], "topk") == 0) {
        const struct topk_options options = parse_topk(count - 1, words + 1);
        run_topk(&options);
    } else if (strcmp(words[1], "tune") == 0) {
        const struct tune_options options = parse_tune(count - 1, words + 1);
        run_tune(&options);
    } else {
        fail(EXIT_USAGE, "unknown command '%s': use info, topk or tune", words[1]);
    }
    if (fflush(stdout) || ferror(stdout)) fail(EXIT_FAILURE, "cannot write to standard output: %s", strerror(errno));
    return EXIT_SUCCESS;
}
