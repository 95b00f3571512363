/* The Python dictionary in a .npy file: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 5), } */
#include "fail.h"
#include "npy.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#define OWN_BYTE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

enum { WORD_BYTES = 32 };

/* NumPy has no bfloat16, and saves that of ml_dtypes as two bytes of no type. */
static const char *const type_codes[] = {
    [CPRIM_F16] = "f2", [CPRIM_BF16] = "V2", [CPRIM_F32] = "f4", [CPRIM_F64] = "f8",
    [CPRIM_I8] = "i1",  [CPRIM_I16] = "i2",  [CPRIM_I32] = "i4", [CPRIM_I64] = "i8",
    [CPRIM_U8] = "u1",  [CPRIM_U16] = "u2",  [CPRIM_U32] = "u4", [CPRIM_U64] = "u8",
};

struct parser {
    const char *at, *name;
};

[[noreturn]] static void expected(const struct parser *parser, const char *what) {
    if (!*parser->at) fail(EXIT_FAILURE, "%s: damaged header: it ends where %s should be", parser->name, what);
    fail(EXIT_FAILURE, "%s: damaged header: expected %s at \"%.20s\"", parser->name, what, parser->at);
}

static bool take(struct parser *parser, const char *token) {
    parser->at += strspn(parser->at, " \t\r\n");
    if (strncmp(parser->at, token, strlen(token)) != 0) return false;
    parser->at += strlen(token);
    return true;
}

static void expect(struct parser *parser, const char *token) {
    if (!take(parser, token)) expected(parser, token);
}

/* After an element of a list: whether another follows. */
static bool continues(struct parser *parser, const char *closer) {
    if (take(parser, ",")) return !take(parser, closer);
    expect(parser, closer);
    return false;
}

/* A longer string is cut, and then matches nothing. */
static void parse_string(struct parser *parser, char word[WORD_BYTES]) {
    if (!take(parser, "'") && !take(parser, "\"")) expected(parser, "a quoted name");
    const char *const end = strchr(parser->at, parser->at[-1]);
    if (!end) expected(parser, "a closing quote");
    snprintf(word, WORD_BYTES, "%.*s", (int)(end - parser->at), parser->at);
    parser->at = end + 1;
}

static bool parse_type(struct parser *parser, struct array *array) {
    if (take(parser, "[")) fail(EXIT_FAILURE, "%s: structured arrays are not supported; save one field", parser->name);
    char word[WORD_BYTES];
    parse_string(parser, word);
    const bool has_order = *word && strchr("<>|=", *word);
    for (array->type = CPRIM_F16; array->type <= CPRIM_U64; array->type++)
        if (strcmp(word + has_order, type_codes[array->type]) == 0)
            return (*word == '<' || *word == '>') && *word != OWN_BYTE_ORDER;
    fail(EXIT_FAILURE, "%s: type '%s' is not supported; use floats of 16 to 64 bits or integers of 8 to 64 bits",
         parser->name, word);
}

static void parse_shape(struct parser *parser, struct array *array) {
    int64_t bytes = sizeof(int64_t); /* of the widest array of this shape, such as its indices */
    expect(parser, "(");
    for (bool more = !take(parser, ")"); more; more = continues(parser, ")")) {
        take(parser, "");
        if (!isdigit((unsigned char)*parser->at)) expected(parser, "a size of 0 or more");
        if (array->rank == MAX_RANK) fail(EXIT_FAILURE, "%s: the shape has more than %d axes", parser->name, MAX_RANK);
        char *end = nullptr;
        errno = 0;
        const int64_t size = array->shape[array->rank++] = strtoll(parser->at, &end, 10);
        if (errno || (size && ckd_mul(&bytes, bytes, size)))
            fail(EXIT_FAILURE, "%s: the shape is too large: it has 2^60 items or more", parser->name);
        parser->at = end;
        take(parser, "L"); /* as Python 2 wrote */
    }
}

static bool parse_truth(struct parser *parser) {
    if (take(parser, "True")) return true;
    if (take(parser, "False")) return false;
    expected(parser, "True or False");
}

bool npy_parse_header(const char *text, const char *name, struct array *array) {
    enum { TYPE, ORDER, SHAPE, KEYS };
    static const char *const keys[KEYS] = {"descr", "fortran_order", "shape"};
    struct parser parser = {text, name};
    bool seen[KEYS] = {false}, reversed = false;
    expect(&parser, "{");
    for (bool more = !take(&parser, "}"); more; more = continues(&parser, "}")) {
        char word[WORD_BYTES];
        parse_string(&parser, word);
        expect(&parser, ":");
        int key = 0;
        while (key < KEYS && strcmp(word, keys[key]) != 0) key++;
        if (key == KEYS || seen[key])
            fail(EXIT_FAILURE, "%s: damaged header: %s key '%s'", name, key == KEYS ? "unknown" : "repeated", word);
        seen[key] = true;
        if (key == TYPE) reversed = parse_type(&parser, array);
        if (key == ORDER) array->fortran_order = parse_truth(&parser);
        if (key == SHAPE) parse_shape(&parser, array);
    }
    take(&parser, "");
    if (*parser.at) expected(&parser, "its end");
    for (int key = 0; key < KEYS; key++)
        if (!seen[key]) fail(EXIT_FAILURE, "%s: damaged header: it has no '%s'", name, keys[key]);
    return reversed;
}

size_t npy_format_header(const struct array *array, char text[NPY_HEADER_ROOM]) {
    char *end = text;
    end += sprintf(end, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (", OWN_BYTE_ORDER, type_codes[array->type],
                   array->fortran_order ? "True" : "False");
    for (int axis = 0; axis < array->rank; axis++) end += sprintf(end, "%" PRId64 ", ", array->shape[axis]);
    end += sprintf(end, "), }");
    return (size_t)(end - text);
}
