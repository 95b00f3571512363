#include "core/function.h"

#include "core/error.h"

#include <string.h>

cprim_status cprim_check_function(const char *name, const cprim_function *function, enum function_kind kind,
                                  bool on_gpu) {
    if (on_gpu) {
        const char *const source = function->source;
        if (source && source[strspn(source, " \t\r\n")]) return CPRIM_OK;
        return INVALID("%s.source is %s, but a GPU needs the function as C source", name, source ? "empty" : "null");
    }
    static const char *const fields[] = {"combine", "less", "map"};
    const bool given[] = {function->combine != nullptr, function->less != nullptr, function->map != nullptr};
    return given[kind] ? CPRIM_OK
                       : INVALID("%s.%s is null, but the CPU needs that function pointer", name, fields[kind]);
}
