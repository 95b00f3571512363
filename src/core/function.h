/* Checks on the user's functions. */
#ifndef CPRIM_CORE_FUNCTION_H
#define CPRIM_CORE_FUNCTION_H

#include <cprim/core.h>

/* Which of its pointers a call uses on the CPU. */
enum function_kind { COMBINE_FUNCTION, LESS_FUNCTION, MAP_FUNCTION };

/* A function that is given for one back end only must not pass for "none" on the other. */
static inline bool function_given(const cprim_function *function) {
    return function->source || function->declarations || function->combine || function->less || function->map;
}

/* Refuses a function that lacks what this back end needs. */
cprim_status cprim_check_function(const char *name, const cprim_function *function, enum function_kind kind,
                                  bool on_gpu);

#endif
