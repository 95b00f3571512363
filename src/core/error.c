#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

enum { ERROR_TEXT_BYTES = 2048 }; /* room for a compiler's message */

static thread_local char error_text[ERROR_TEXT_BYTES];

void cprim_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error_text, sizeof error_text, format, arguments);
    va_end(arguments);
}

const char *cprim_last_error() { return error_text; }
