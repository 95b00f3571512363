/* What the host tells the kernels of transform and adjacent difference. */
#ifndef CPRIM_MAP_KERNELS_PARAMS_H
#define CPRIM_MAP_KERNELS_PARAMS_H

#include "simt/base.h"

/* Adjacent difference is a transform whose second operand is a neighbour of the first. */
enum neighbour { NO_NEIGHBOUR, LEFT_NEIGHBOUR, RIGHT_NEIGHBOUR };

enum {
    MAP_INPUTS = 8,
    MARGIN = 16,         /* items around the tiles, which lets a tile read whole vectors without leaving an array */
    HEAD_ALIGNMENT = 128 /* bytes: the first tile's output starts a cache line */
};

/* Each block takes one section. The two ends have at most one item for each thread. */
enum { HEAD_SECTION, TAIL_SECTION, FIRST_TILE_SECTION };

struct sections {
    i64 count;
    i64 first, last; /* the tiles' items: whole groups */
};

struct section {
    i64 begin;
    u32 items;
};

FN struct section end_of(struct sections sections, u32 number) {
    const struct section head = {0, (u32)sections.first}, tail = {sections.last, (u32)(sections.count - sections.last)};
    return number == HEAD_SECTION ? head : tail;
}

FN struct section tile_of(struct sections sections, u32 number, u32 tile_items) {
    const i64 begin = sections.first + (i64)((u64)(number - FIRST_TILE_SECTION) * tile_items);
    const struct section tile = {begin, (u32)min_i64(sections.last - begin, tile_items)};
    return tile;
}

/* The one item outside a section that it reads. */
FN i64 edge_of(struct section section, u32 neighbour) {
    return neighbour == LEFT_NEIGHBOUR ? section.begin - 1 : section.begin + section.items;
}

FN u32 whole_vectors(u32 bytes) { return (bytes + 15) / 16 * 16; }

/* The shared memory for `bytes` that keep their misalignment. */
FN u32 room_for(u32 bytes) { return whole_vectors(bytes) + 16; }

struct map_params {
    struct sections sections;
    char *out;
    const char *edges; /* in place: each section's edge as it was, in whole vectors */
    union map_input {
        const char *data;
        u32 constant[4];
    } inputs[MAP_INPUTS];
};

struct edges_params {
    struct sections sections;
    const char *in;
    char *edges;
    u32 section_count, tile_items, item_bytes, neighbour;
};

#endif
