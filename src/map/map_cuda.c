/* Planning and launching the kernels of transform and adjacent difference. */
#include "map/map.h"

#include "core/error.h"
#include "core/types.h"
#include "cuda/kernel.h"
#include "tuning/adjacent_difference.h"
#include "tuning/transform.h"

#include <string.h>

enum {
    VECTOR = 16,
    WORD = 4,
    SECTOR = 32,
    REGISTERS = 64 << 10,
    ITEMS_PER_EDGE = 64 /* keeps scratch memory under 2% of the input */
};
enum { WIDEST_GROUPED = 32 }; /* bytes: a group of larger items would not fit the registers */
enum macro { INPUTS, SINGLES, CONSTANTS, NEIGHBOUR, STAGED, GROUP, TILE, PIECE_BYTES, OUT_BYTES, BYTES_A };

static const struct kernel_source map_source = {"map/kernels/map.c",
                                                "map_items",
                                                {"INPUTS", "SINGLES", "CONSTANTS", "NEIGHBOUR", "STAGED", "GROUP",
                                                 "TILE", "PIECE_BYTES", "OUT_BYTES", "BYTES_A", "BYTES_B", "BYTES_C",
                                                 "BYTES_D", "BYTES_E", "BYTES_F", "BYTES_G", "BYTES_H"}};
static const struct kernel_source edges_source = {"map/kernels/edges.c", "map_edges", {nullptr}};

static bool is_natural(const struct item_type *item) { return item->alignment == item->bytes && item->bytes <= VECTOR; }

static void choose_tile(const struct map_tuning *tuning, const struct map_problem *problem, struct map_plan *plan) {
    const u32 written = problem->out_item.bytes;
    u32 read = 0, widest = written, size_bits = written;
    plan->staged = !is_natural(&problem->out_item);
    for (const struct map_operand *input = problem->inputs; input < problem->inputs + problem->input_count; input++) {
        plan->staged |= input->kind != CPRIM_CONSTANT && !is_natural(&input->item);
        if (input->kind != CPRIM_ARRAY) continue;
        read += input->item.bytes;
        widest = max_u32(widest, input->item.bytes);
        size_bits |= input->item.bytes;
    }
    if (plan->staged) {
        plan->group = widest > WIDEST_GROUPED ? 1 : WORD / min_u32(size_bits & -size_bits, WORD);
        const u32 least = problem->neighbour ? ITEMS_PER_EDGE : VECTOR;
        plan->tile = max_u32(tuning->staged_bytes / (read + written) / SECTOR * SECTOR, least);
    } else {
        plan->group = max_u32(tuning->group_bytes / widest, 1);
        const i64 loads = divide_up(tuning->thread_bytes, max_u32(read * plan->group, 1));
        plan->tile = tuning->threads * plan->group * min_u32((u32)loads, tuning->max_loads);
    }
}

/* Integers are subtracted as unsigned ones, which wrap. */
static struct user_code subtraction(struct item_type item) {
    static const cprim_type unsigned_types[] = {
        [1] = CPRIM_U8, [2] = CPRIM_U16, [4] = CPRIM_U32, [8] = CPRIM_U64, [16] = CPRIM_U128};
    if (!cprim_element_type(item.type)->infinity) item.type = unsigned_types[item.bytes];
    return user_operator(&(cprim_function){.source = "a - b"}, item);
}

static struct user_code code_of(const struct map_problem *problem) {
    if (!problem->op.source) return subtraction(problem->out_item);
    struct user_code code = user_operator(&problem->op, problem->out_item);
    if (problem->neighbour) return code;
    code.operand_count = problem->input_count;
    for (int at = 0; at < problem->input_count; at++) code.operands[at] = problem->inputs[at].item;
    return code;
}

static struct kernel_spec spec_of(const struct map_problem *problem, const struct map_plan *plan) {
    const u32 written = problem->out_item.bytes;
    struct kernel_spec spec = {.source = &map_source,
                               .values = {[INPUTS] = (u64)problem->input_count,
                                          [NEIGHBOUR] = problem->neighbour,
                                          [STAGED] = plan->staged,
                                          [GROUP] = plan->group,
                                          [TILE] = plan->tile,
                                          [OUT_BYTES] = written}};
    u32 piece = max_u32(plan->group * written, VECTOR), shared = room_for(plan->tile * written);
    for (int at = 0; at < problem->input_count; at++) {
        const cprim_input_kind kind = problem->inputs[at].kind;
        const u32 bytes = problem->inputs[at].item.bytes;
        spec.values[BYTES_A + at] = bytes;
        spec.values[SINGLES] |= (u64)(kind != CPRIM_ARRAY) << at;
        spec.values[CONSTANTS] |= (u64)(kind == CPRIM_CONSTANT) << at;
        piece = max_u32(piece, kind == CPRIM_ARRAY ? plan->group * bytes : bytes);
        if (kind == CPRIM_ARRAY) shared += room_for(plan->tile * bytes);
    }
    spec.values[PIECE_BYTES] = piece;
    if (plan->staged) spec.shared_bytes = shared + (problem->neighbour ? room_for(written) : 0);
    return spec;
}

/* This caps the registers, so it leaves room for a group's words and a few more. */
static u32 resident_blocks(const struct gpu *gpu, const struct map_tuning *tuning, const struct kernel_spec *spec) {
    if (!spec->values[STAGED]) return 0;
    const u32 words = (u32)((spec->values[INPUTS] + 1) * spec->values[PIECE_BYTES] / WORD);
    const u32 by_registers = REGISTERS / spec->threads / (words + tuning->spare_registers);
    const u32 by_memory = (u32)gpu->max_shared_bytes / (spec->shared_bytes + RESERVED_SHARED_BYTES);
    return max_u32(1, min_u32(min_u32(by_registers, by_memory), tuning->staged_blocks));
}

cprim_status cprim_map_plan(const cprim_context *context, const struct map_problem *problem, struct map_plan *plan,
                            size_t *scratch_bytes) {
    const struct gpu *const gpu = context->gpu;
    const struct tuned_gpu *const tunings = problem->neighbour ? difference_tunings : transform_tunings;
    const struct map_tuning *const tuning =
        context->map_tuning ? context->map_tuning : tuning_for(tunings, gpu->architecture);
    choose_tile(tuning, problem, plan);
    const i64 sections = FIRST_TILE_SECTION + divide_up(problem->count, plan->tile);
    if (sections > MAX_GRID)
        return FAIL(CPRIM_UNSUPPORTED, "count is %lld, but the limit for these items is %lld", problem->count,
                    (i64)(MAX_GRID - FIRST_TILE_SECTION) * plan->tile);

    const struct user_code code = code_of(problem);
    struct kernel_spec spec = spec_of(problem, plan);
    spec.threads = plan->staged ? tuning->staged_threads : tuning->threads;
    spec.min_blocks = resident_blocks(gpu, tuning, &spec);
    spec.user = &code;
    TRY(cprim_kernel_get(gpu, &spec, &plan->map));
    if (!overwrites_neighbours(problem)) return CPRIM_OK;
    *scratch_bytes = (size_t)sections * whole_vectors(problem->out_item.bytes);
    return cprim_kernel_get(gpu, &(struct kernel_spec){.source = &edges_source, .threads = tuning->staged_threads},
                            &plan->edges);
}

/* Whether a tile reads nothing but its own items, if the first starts the arrays. */
static bool needs_no_margin(const struct map_problem *problem, const struct map_plan *plan) {
    bool aligned = !plan->staged && !problem->neighbour && (uintptr_t)problem->out % HEAD_ALIGNMENT == 0;
    for (const struct map_operand *input = problem->inputs; input < problem->inputs + problem->input_count; input++)
        if (input->kind == CPRIM_ARRAY)
            aligned &= (uintptr_t)input->data % VECTOR == 0 && plan->group * input->item.bytes >= WORD;
    return aligned;
}

/* A sector that two blocks each write a part of is slow, so the tiles' output starts as aligned as its items allow. */
static i64 first_aligned_item(const struct map_problem *problem, const struct map_plan *plan, u32 least) {
    const u32 bytes = problem->out_item.bytes, mask = (plan->staged ? SECTOR : HEAD_ALIGNMENT) - 1;
    u32 first = least;
    while ((((uintptr_t)problem->out + first * bytes) & mask) >= (bytes & -bytes)) first++;
    return first;
}

static struct sections sections_of(const struct map_problem *problem, const struct map_plan *plan) {
    const u32 margin = needs_no_margin(problem, plan) ? 0 : MARGIN;
    const i64 first = min_i64(first_aligned_item(problem, plan, margin), problem->count);
    const i64 groups = max_i64(problem->count - margin - first, 0) / plan->group;
    return (struct sections){problem->count, first, first + groups * plan->group};
}

cprim_status cprim_map_launch(const struct gpu *gpu, const struct map_problem *problem, const struct map_plan *plan,
                              char *scratch, void *stream) {
    struct map_params params = {.sections = sections_of(problem, plan), .out = problem->out, .edges = scratch};
    for (int at = 0; at < problem->input_count; at++) {
        const struct map_operand *const input = &problem->inputs[at];
        if (input->kind == CPRIM_CONSTANT)
            memcpy(params.inputs[at].constant, input->data, input->item.bytes);
        else
            params.inputs[at].data = input->data;
    }
    const u32 sections = FIRST_TILE_SECTION + (u32)divide_up(params.sections.last - params.sections.first, plan->tile);
    if (scratch) {
        struct edges_params edges = {params.sections,         problem->out,      scratch, sections, plan->tile,
                                     problem->out_item.bytes, problem->neighbour};
        const u32 blocks = (u32)divide_up(sections, plan->edges->spec.threads);
        TRY(cprim_kernel_launch(plan->edges, (struct grid){.blocks = blocks}, &edges, stream));
    }
    return cprim_kernel_launch(plan->map, (struct grid){.blocks = sections, .overlaps = scratch && can_overlap(gpu)},
                               &params, stream);
}
