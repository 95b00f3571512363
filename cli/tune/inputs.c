#include "inputs.h"

#include "core/context.h"
#include "core/types.h"
#include "cuda/gpu.h"
#include "fail.h"
#include "random.h"
#include "simt/halves.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 4096, MAX_KEPT = 256, KEPT_PART_OF_MEMORY = 8, RUN_KEYS = 100, WALK_SPREAD = 1000 };

/* Strictly between 0 and 1. */
static double next_fraction(u64 *state) { return ((double)(next_bits(state) >> 12) + 0.5) * 0x1p-52; }

static double next_bell(u64 *state) {
    const double fraction = next_fraction(state);
    return log(fraction / (1 - fraction));
}

/* CHUNK + 1 rising places, with exponential gaps. Every SEGMENT_GROUP-th is its own number. */
static void scatter_places(i64 first, u64 *state, double *places) {
    for (int group = 0; group < CHUNK; group += SEGMENT_GROUP) {
        double sum = 0;
        for (int at = group; at < group + SEGMENT_GROUP; at++) places[at] = sum, sum -= log(next_fraction(state));
        for (int at = group; at < group + SEGMENT_GROUP; at++)
            places[at] = (double)(first + group) + places[at] * SEGMENT_GROUP / sum;
    }
    places[CHUNK] = (double)(first + CHUNK);
}

static void draw_chunk(struct input input, i64 first, u64 *state, double *values) {
    const double scale = (double)input.scale;
    const double range =
        cprim_element_type(input.type)->infinity ? 1 : ldexp(1, 8 * (int)min_u64(cprim_type_size(input.type), 7));
    if (input.pattern == RISING || input.pattern >= OFFSETS) scatter_places(first, state, values);
    double last = input.pattern == WALK ? WALK_SPREAD * next_bell(state) : 0;
    for (int at = 0; at < CHUNK; at++) {
        switch (input.pattern) {
        case RANDOM: last = next_bell(state); break;
        case SUMMANDS: last = next_below(state, 3) - 1; break;
        case FRACTIONS: last = next_fraction(state) / scale; break;
        case FEW_VALUES: last = next_below(state, (int)input.scale); break;
        case RISING:
            last = (values[at] - (double)(first + at - (first + at) % input.scale) + SEGMENT_GROUP) /
                   (scale + 2 * SEGMENT_GROUP) * range;
            break;
        case WALK: last += next_bell(state); break;
        case RUNS: last = next_fraction(state) * scale > 1 ? last : last < RUN_KEYS ? last + 1 : 0; break;
        case OFFSETS: last = floor(values[at] * scale); break;
        case LENGTHS: last = floor(values[at + 1] * scale) - floor(values[at] * scale); break;
        }
        values[at] = last;
    }
}

static void store(cprim_type type, double value, char *place) {
    switch (type) {
    case CPRIM_F16: *(u16 *)place = (u16)float_to_f16((float)value); break;
    case CPRIM_BF16: *(u16 *)place = (u16)float_to_bf16((float)value); break;
    case CPRIM_F32: *(float *)place = (float)value; break;
    case CPRIM_F64: *(double *)place = value; break;
    default: memcpy(place, (u64[2]){(u64)value}, cprim_type_size(type));
    }
}

void *generate(struct input input) {
    const i64 chunks = divide_up(input.count, CHUNK), bytes = (i64)cprim_type_size(input.type);
    const bool is_bits = input.pattern <= SUMMANDS && !cprim_element_type(input.type)->infinity;
    char *const items = allocate((size_t)(chunks * CHUNK * bytes));
#pragma omp parallel for
    for (i64 chunk = 0; chunk < chunks; chunk++) {
        char *const start = items + chunk * CHUNK * bytes;
        u64 state = mixed((u64)chunk ^ mixed((u64)input.scale));
        double values[CHUNK + 1];
        if (is_bits) {
            for (i64 at = 0; at < CHUNK * bytes / (i64)sizeof(u64); at++) ((u64 *)start)[at] = next_bits(&state);
        } else {
            draw_chunk(input, chunk * CHUNK, &state, values);
            for (int at = 0; at < CHUNK; at++) store(input.type, values[at], start + at * bytes);
        }
    }
    return items;
}

const void *generate_on_gpu(cprim_context *context, struct input input) {
    static struct kept {
        struct input input;
        void *memory;
    } kept[MAX_KEPT];
    static int count;
    size_t total = (size_t)input_bytes(input);
    for (const struct kept *at = kept; at < kept + count; at++) {
        if (at->input.pattern == input.pattern && at->input.type == input.type && at->input.scale == input.scale &&
            at->input.count >= input.count)
            return at->memory;
        total += (size_t)input_bytes(at->input);
    }
    if (count == MAX_KEPT || total > context->gpu->memory_bytes / KEPT_PART_OF_MEMORY)
        while (count) require(cprim_free(context, kept[--count].memory));

    void *const items = generate(input);
    kept[count].input = input;
    require(cprim_allocate(context, (size_t)input_bytes(input), &kept[count].memory));
    require(cprim_copy(context, kept[count].memory, items, (size_t)input_bytes(input), nullptr));
    free(items);
    return kept[count++].memory;
}
