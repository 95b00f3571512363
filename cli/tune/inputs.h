/* Generated inputs. A shorter one is the start of a longer one, so that workloads can share them. */
#ifndef CPRIM_TUNE_INPUTS_H
#define CPRIM_TUNE_INPUTS_H

#include "simt/base.h"

#include <cprim/core.h>

enum pattern {
    RANDOM,     /* floats in a bell curve; integers with random bits. `scale` seeds them */
    SUMMANDS,   /* floats are -1, 0 or 1, so that their sum is the same in any order */
    FRACTIONS,  /* floats from 0 to 1 / scale */
    FEW_VALUES, /* `scale` different ones */
    RISING,     /* in uneven steps, anew after `scale` items */
    WALK,       /* floats, each near the one before */
    RUNS,       /* of equal items, with a mean length of `scale` */
    OFFSETS,    /* of segments with that mean length, which is exact for each SEGMENT_GROUP of them */
    LENGTHS     /* of the same segments */
};

enum { SEGMENT_GROUP = 64 };

struct input {
    enum pattern pattern;
    cprim_type type;
    i64 count, scale;
};

static inline i64 input_bytes(struct input input) { return input.count * (i64)cprim_type_size(input.type); }

/* The result is from malloc. */
void *generate(struct input input);

/* The same on the GPU. It is kept until a later call needs the room. */
const void *generate_on_gpu(cprim_context *context, struct input input);

#endif
