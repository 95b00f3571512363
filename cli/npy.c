/* A .npy file is a signature, a version, the header's length, the header, and the items. */
#include "npy.h"

#include "fail.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"

enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    NEWEST_VERSION = 3,
    LONGEST_HEADER = 1 << 20,
    DATA_ALIGNMENT = 64,
    FIRST_READ_BYTES = 1 << 20
};

int64_t count_items(const struct array *array, int axes) {
    int64_t count = 1;
    for (int axis = 0; axis < axes; axis++) count *= array->shape[axis];
    return count;
}

size_t array_bytes(const struct array *array) {
    return (size_t)count_items(array, array->rank) * cprim_type_size(array->type);
}

static size_t read_some(FILE *stream, const char *name, void *bytes, size_t size) {
    const size_t got = fread(bytes, 1, size, stream);
    if (ferror(stream)) fail(EXIT_FAILURE, "%s: cannot read: %s", name, strerror(errno));
    return got;
}

/* The buffer grows with what arrives, so a damaged size is reported as such, also in a pipe. A zero follows. */
static char *read_part(FILE *stream, const char *name, const char *part, size_t size) {
    char *bytes = nullptr;
    size_t have = 0;
    do {
        const size_t doubled = 2 * have + FIRST_READ_BYTES, room = doubled < size ? doubled : size;
        char *const grown = realloc(bytes, room + 1);
        if (!grown) fail(EXIT_FAILURE, "%s: out of memory: its %s has %zu bytes", name, part, size);
        bytes = grown;
        have += read_some(stream, name, bytes + have, room - have);
        if (have < room) fail(EXIT_FAILURE, "%s: truncated: its %s has %zu of %zu bytes", name, part, have, size);
    } while (have < size);
    bytes[size] = '\0';
    return bytes;
}

static size_t read_number(FILE *stream, const char *name, const char *part, size_t size) {
    char *const bytes = read_part(stream, name, part, size);
    size_t number = 0;
    while (size--) number = number << 8 | (unsigned char)bytes[size];
    free(bytes);
    return number;
}

static char *read_header(FILE *stream, const char *name) {
    char start[SIGNATURE_BYTES] = {};
    if (read_some(stream, name, start, sizeof start) == 0) fail(EXIT_FAILURE, "%s: the file is empty", name);
    if (memcmp(start, "PK", 2) == 0)
        fail(EXIT_FAILURE, "%s: not a .npy file, but a zip archive such as .npz; unzip it first", name);
    if (memcmp(start, SIGNATURE, sizeof start) != 0)
        fail(EXIT_FAILURE, "%s: not a .npy file: it does not begin with NumPy's signature", name);

    const size_t major = read_number(stream, name, "version", 1), minor = read_number(stream, name, "version", 1);
    if (major < 1 || major > NEWEST_VERSION || minor != 0)
        fail(EXIT_FAILURE, "%s: format version %zu.%zu is not supported, only 1.0 to %d.0", name, major, minor,
             NEWEST_VERSION);
    const size_t size = read_number(stream, name, "header length", major == 1 ? 2 : 4);
    if (size > LONGEST_HEADER)
        fail(EXIT_FAILURE, "%s: damaged header: it claims %zu bytes, and the limit is %d", name, size, LONGEST_HEADER);

    /* A supported header is ASCII. Messages quote it, and a zero must not end it early. */
    char *const header = read_part(stream, name, "header", size);
    for (size_t at = 0; at < size; at++)
        if (header[at] == '\0' || header[at] & 0x80) header[at] = '?';
    return header;
}

static void reverse_items(char *item, size_t bytes, size_t item_bytes) {
    for (const char *const end = item + bytes; item < end; item += item_bytes)
        for (char *low = item, *high = item + item_bytes - 1; low < high; low++, high--) {
            const char byte = *low;
            *low = *high;
            *high = byte;
        }
}

struct array npy_read(FILE *stream, const char *name, bool bfloat16) {
    struct array array = {};
    char *const header = read_header(stream, name);
    const bool reversed = npy_parse_header(header, name, &array);
    free(header);
    if (array.type == CPRIM_BF16 && !bfloat16)
        fail(EXIT_FAILURE, "%s: its items are two bytes of no type (V2); if they are bfloat16, add --bfloat16", name);
    if (array.type != CPRIM_BF16 && bfloat16)
        fail(EXIT_FAILURE, "%s: --bfloat16 is given, but the items have a type of their own, not V2", name);

    const size_t bytes = array_bytes(&array);
    array.data = read_part(stream, name, "data", bytes);
    if (read_some(stream, name, &(char){}, 1))
        fail(EXIT_FAILURE,
             "%s: more than the %zu bytes of data that its shape needs: it is damaged, or holds several "
             "arrays",
             name, bytes);
    if (reversed) reverse_items(array.data, bytes, cprim_type_size(array.type));
    return array;
}

void npy_write(FILE *stream, const struct array *array) {
    char header[NPY_HEADER_ROOM];
    const size_t prefix = SIGNATURE_BYTES + 4, text = npy_format_header(array, header);
    const int size = (int)((prefix + text) / DATA_ALIGNMENT * DATA_ALIGNMENT + DATA_ALIGNMENT - prefix);
    fprintf(stream, SIGNATURE "%c%c%c%c%-*s\n", 1, 0, size & 0xff, size >> 8, size - 1, header);
    fwrite(array->data, 1, array_bytes(array), stream);
}
