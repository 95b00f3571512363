/* A function of items of any sizes, in which every byte of every operand counts: as source, and for the CPU. */
#ifndef CPRIM_TESTS_MIX_H
#define CPRIM_TESTS_MIX_H

#include <cprim/map.h>

/* Sizes of items. A size of 1, 2, 4, 8 or 16 is a built-in type, and its negative a struct with no alignment. */
struct mix {
    int out, in[CPRIM_MAX_INPUTS];
    char source[512], declarations[1024], names[CPRIM_MAX_INPUTS + 1][16];
};

int mix_inputs(const struct mix *mix);

/* `number` counts the inputs, and then the output. */
cprim_type mix_type(const struct mix *mix, int number);
cprim_struct mix_struct(struct mix *mix, int number);
size_t mix_alignment(int size);

/* Has the source and all pointers. */
cprim_function mix_function(struct mix *mix);

#endif
