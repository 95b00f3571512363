/* The command's output files. Either all of them appear, whole, or none is touched. */
#ifndef CPRIM_CLI_OUTPUTS_H
#define CPRIM_CLI_OUTPUTS_H

#include "npy.h"

/* Fails if `name` cannot be written, or is `input` or an earlier output. `array` is read by outputs_save. */
void outputs_add(const char *name, const struct array *array, FILE *input);

void outputs_save();

#endif
