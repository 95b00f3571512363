/* A file is written under a temporary name beside its target, and renamed once all are complete. */
#include "outputs.h"

#include "fail.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OUTPUTS = 2 };

struct output {
    const char *name;
    const struct array *array;
    bool exists, is_stream; /* a stream is standard output, a pipe or a device: written in place */
    struct stat facts;      /* if it exists */
    char target[PATH_MAX];  /* without links; empty for a stream */
    char temporary[PATH_MAX];
};

/* Static, for the handlers that clean up. */
static struct output outputs[MAX_OUTPUTS];
static int output_count;

static const int ending_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

static void remove_temporaries() {
    for (int at = 0; at < output_count; at++)
        if (*outputs[at].temporary) unlink(outputs[at].temporary);
}

static void end_by_signal(int number) {
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

static void clean_up_at_any_end() {
    atexit(remove_temporaries);
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead */
    for (size_t at = 0; at < sizeof ending_signals / sizeof *ending_signals; at++)
        if (signal(ending_signals[at], end_by_signal) == SIG_IGN) signal(ending_signals[at], SIG_IGN);
}

[[noreturn]] static void cannot_write(const struct output *output, int error) {
    fail(EXIT_FAILURE, "%s: cannot write: %s", output->name, strerror(error));
}

static bool is_file(const struct output *output, const struct stat *other) {
    return output->exists && output->facts.st_dev == other->st_dev && output->facts.st_ino == other->st_ino;
}

static bool is_open_as(const struct output *output, FILE *stream) {
    struct stat facts;
    return fstat(fileno(stream), &facts) == 0 && is_file(output, &facts);
}

static void find_new_target(struct output *output) {
    if (errno != ENOENT) cannot_write(output, errno);
    if (lstat(output->name, &output->facts) == 0)
        fail(EXIT_FAILURE, "%s: cannot write: it is a link to a missing file", output->name);
    const char *const slash = strrchr(output->name, '/'), *const base = slash ? slash + 1 : output->name;
    char folder[PATH_MAX], resolved[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(base - output->name), output->name);
    if (!realpath(folder, resolved)) cannot_write(output, errno);
    if (snprintf(output->target, PATH_MAX, "%s/%s", resolved, base) >= PATH_MAX) cannot_write(output, ENAMETOOLONG);
}

static void find_target(struct output *output) {
    const bool is_dash = strcmp(output->name, "-") == 0;
    output->exists = (is_dash ? fstat(STDOUT_FILENO, &output->facts) : stat(output->name, &output->facts)) == 0;
    if (!output->exists) {
        find_new_target(output);
        return;
    }
    if (S_ISDIR(output->facts.st_mode)) cannot_write(output, EISDIR);
    output->is_stream = !S_ISREG(output->facts.st_mode) || is_open_as(output, stdout);
    if (!output->is_stream && (access(output->name, W_OK) || !realpath(output->name, output->target)))
        cannot_write(output, errno);
}

void outputs_add(const char *name, const struct array *array, FILE *input) {
    struct output *const output = &outputs[output_count++];
    *output = (struct output){.name = name, .array = array};
    find_target(output);
    if (output->exists && S_ISCHR(output->facts.st_mode)) return; /* such as /dev/null: nothing to lose */
    if (is_open_as(output, input)) fail(EXIT_FAILURE, "%s: this output is the input; name another file", name);
    for (const struct output *earlier = outputs; earlier < output; earlier++)
        if (earlier->exists ? is_file(output, &earlier->facts) : strcmp(earlier->target, output->target) == 0)
            fail(EXIT_FAILURE, "%s and %s are the same file; name one for each output", earlier->name, name);
}

static FILE *open_temporary(struct output *output) {
    const int folder = (int)(strrchr(output->target, '/') - output->target);
    char path[PATH_MAX];
    if (snprintf(path, PATH_MAX, "%.*s/.cprim-XXXXXX", folder, output->target) >= PATH_MAX)
        cannot_write(output, ENAMETOOLONG);
    const int file = mkstemp(path);
    if (file < 0) return nullptr;
    memcpy(output->temporary, path, sizeof path);
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(file, output->exists ? output->facts.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
    return fdopen(file, "wb");
}

static FILE *open_output(struct output *output) {
    if (!output->is_stream) return open_temporary(output);
    return is_open_as(output, stdout) ? stdout : fopen(output->name, "wb");
}

static void write_output(struct output *output) {
    FILE *const stream = open_output(output);
    if (!stream) cannot_write(output, errno);
    npy_write(stream, output->array);
    if (fflush(stream) || ferror(stream) || (!output->is_stream && fsync(fileno(stream))) ||
        (stream != stdout && fclose(stream)))
        cannot_write(output, errno);
}

static bool exchange(const struct output *output) {
    return renameat2(AT_FDCWD, output->temporary, AT_FDCWD, output->target, RENAME_EXCHANGE) == 0;
}

/* An old file is kept under the temporary name, where the file system can, so that this can be undone. */
static bool publish(const struct output *output) {
    return output->is_stream || exchange(output) || rename(output->temporary, output->target) == 0;
}

static void withdraw(const struct output *output) {
    if (output->is_stream) return;
    if (output->exists)
        exchange(output);
    else
        unlink(output->target);
}

void outputs_save() {
    clean_up_at_any_end();
    for (int streams = 0; streams <= 1; streams++) /* files first: a stream cannot be taken back */
        for (int at = 0; at < output_count; at++)
            if (outputs[at].is_stream == streams) write_output(&outputs[at]);

    /* Only moments are left, and an interruption would leave one new file and one old. */
    for (size_t at = 0; at < sizeof ending_signals / sizeof *ending_signals; at++) signal(ending_signals[at], SIG_IGN);
    for (int at = 0; at < output_count; at++) {
        if (publish(&outputs[at])) continue;
        const int error = errno;
        for (int earlier = 0; earlier < at; earlier++) withdraw(&outputs[earlier]);
        cannot_write(&outputs[at], error);
    }
}
