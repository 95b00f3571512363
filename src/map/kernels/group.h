/* A group is the GROUP consecutive items that a thread maps at once, in registers.
 *
 *   INPUTS                      how many there are; their items have BYTES_A, BYTES_B and so on
 *   SINGLES, CONSTANTS          a bit for each input that is one item, and for each of those that is in the parameters
 *   PIECE_BYTES                 the most that a group takes of any input or of the output, and a vector at least
 *   NEIGHBOUR                   an enum neighbour */
#ifndef CPRIM_MAP_KERNELS_GROUP_H
#define CPRIM_MAP_KERNELS_GROUP_H

#include "map/kernels/params.h"
#include "simt/pieces.h"

struct group {
    u32 words[INPUTS][PIECE_WORDS];
    u32 neighbour[PIECE_WORDS]; /* the item just outside the group */
};

FN u32 input_bytes(u32 input) {
    const u32 bytes[MAP_INPUTS] = {BYTES_A, BYTES_B, BYTES_C, BYTES_D, BYTES_E, BYTES_F, BYTES_G, BYTES_H};
    return bytes[input];
}

FN bool is_array(u32 input) { return !(SINGLES >> input & 1); }

FN const char *item_at(const struct map_params *params, u32 input, i64 index) {
    return params->inputs[input].data + index * input_bytes(input);
}

/* This touches the item's bytes alone. Only unstaged items are known to be aligned. */
FN void load_item(u32 *words, const char *item, u32 bytes) {
    if (STAGED)
        COPY_BYTES(words, item, bytes);
    else
        load_unit(words, item, bytes);
}

/* A group that has the single inputs, and nothing else yet. */
FN struct group start_group(const struct map_params *params) {
    struct group group = {{{0}}, {0}};
    UNROLL
    for (u32 input = 0; input < INPUTS; input++) {
        if (CONSTANTS >> input & 1)
            COPY_BYTES(group.words[input], params->inputs[input].constant, input_bytes(input));
        else if (!is_array(input))
            load_item(group.words[input], params->inputs[input].data, input_bytes(input));
    }
    return group;
}

/* Where the neighbour of `items` from `first` in a section lies, counted from the section's start. */
FN i32 neighbour_of(u32 first, u32 items) {
    return NEIGHBOUR == LEFT_NEIGHBOUR ? (i32)first - 1 : (i32)(first + items);
}

FN const char *edge_item(const struct map_params *params, struct section section) {
    if (params->edges) return params->edges + (u64)block_index() * whole_vectors(BYTES_A);
    return item_at(params, 0, edge_of(section, NEIGHBOUR));
}

FN const char *neighbour_item(const struct map_params *params, struct section section, i32 neighbour) {
    return (u32)neighbour < section.items ? item_at(params, 0, section.begin + neighbour) : edge_item(params, section);
}

/* Maps the first `items` of the group. */
FN void map_group(u32 *results, const struct group *group, u32 items) {
    UNROLL
    for (u32 item = 0; item < items; item++) {
        const void *operands[MAP_INPUTS] = {};
        UNROLL
        for (u32 input = 0; input < INPUTS; input++)
            operands[input] = (const char *)group->words[input] + (is_array(input) ? item * input_bytes(input) : 0);
        const u32 other = (u32)neighbour_of(item, 1);
        if (NEIGHBOUR)
            operands[1] =
                other < items ? (const char *)group->words[0] + other * BYTES_A : (const char *)group->neighbour;
        user_function((char *)results + item * OUT_BYTES, operands);
    }
}

#endif
