/* Writes a definition again with other values, and keeps its columns aligned. */
#ifndef CPRIM_TUNE_RESPELL_H
#define CPRIM_TUNE_RESPELL_H

#include "definition.h"

#include <stdio.h>

enum { MAX_SPELLING = 96 };

typedef char spelling[MAX_SPELLING];

/* `cells` has a new text for each cell, or an empty one to keep it. A definition of one line is padded so that its
 * name takes `name_width` places. */
void respell(const struct definition *definition, const char *name, int name_width, const spelling *cells, FILE *out);

#endif
