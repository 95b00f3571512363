#ifndef CPRIM_CLI_PRINT_H
#define CPRIM_CLI_PRINT_H

#include "npy.h"

/* A table with one line for each selected item. `indices` is int64, with the shape and order of `values`. */
void print_selection(const struct array *values, const struct array *indices);

#endif
