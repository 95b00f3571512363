#include "fail.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { MESSAGE_BYTES = 16384 }; /* two paths and a compiler's message */

void put_text(const char *text, FILE *stream) {
    for (const char *const end = text + strlen(text); text < end;) {
        wchar_t character = 0;
        const size_t left = (size_t)(end - text), size = mbrtowc(&character, text, left, &(mbstate_t){});
        if (size <= left && iswprint((wint_t)character)) {
            fwrite(text, 1, size, stream);
            text += size;
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*text++);
        }
    }
}

void fail(int exit_status, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("cprim: ", stderr);
    put_text(message, stderr);
    fputs(exit_status == EXIT_USAGE ? " (see cprim --help)\n" : "\n", stderr);
    exit(exit_status);
}

void require(cprim_status status) {
    if (status != CPRIM_OK) fail(EXIT_FAILURE, "%s", cprim_last_error());
}

void *allocate(size_t bytes) {
    void *const memory = malloc(bytes ? bytes : 1);
    if (!memory) fail(EXIT_FAILURE, "out of memory: %zu bytes were needed", bytes);
    return memory;
}
