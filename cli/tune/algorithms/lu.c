#include "lu/lu.h"
#include "algorithm.h"
#include "fail.h"
#include "random.h"

#include <stdatomic.h>
#include <stdlib.h>

static const char text[] = {
#embed "tuning/lu.h" suffix(, 0)
};

enum { FACTORS, FACTORS_AND_SOLVES, SOLVES };
enum { WIDTH = 32, CHAIN = 24, MAX_HUBS = 24, BATCH_BYTES = 1 << 27, DOMINANCE = 1000 };

/* Like a chemical mechanism: chains of species that react with their neighbours, and with a few hubs that all share. */
static bool has_entry(int rows, int row, int column) {
    const int hubs = (int)min_i64(rows / 8 + 1, MAX_HUBS);
    const u64 chance = mixed((u64)row << 32 | (u64)column);
    if (row < hubs) return row == column || chance % (u64)(row + 1) == 0;
    if (column < hubs) return chance % (u64)hubs < 3;
    return row == column || (row / CHAIN == column / CHAIN && chance % CHAIN < 2);
}

static cprim_lu *analyse(cprim_context *context, int rows) {
    i32 *const starts = allocate((size_t)(rows + 1) * (size_t)(rows + 1) * sizeof *starts), *const columns =
                                                                                                starts + rows + 1;
    starts[0] = 0;
    for (int row = 0, count = 0; row < rows; starts[++row] = count)
        for (int column = 0; column < rows; column++)
            if (has_entry(rows, row, column)) columns[count++] = column;
    cprim_lu *lu = nullptr;
    require(cprim_lu_analyse(context, &(cprim_lu_pattern){rows, .indptr.i32 = starts, .indices.i32 = columns}, &lu));
    free(starts);
    return lu;
}

static struct analysis {
    u64 key;
    const cprim_lu *lu;
    struct analysis *next;
} *_Atomic analyses;

/* An analysis is slow, and depends on the tuning only through the lanes and the teams of its two rows. */
static struct cprim_lu analysed(cprim_context *context, int rows, u32 slots) {
    u64 key = (u64)rows;
    for (int layout = 0; context->gpu && layout < LU_LAYOUTS; layout++) {
        const struct lu_policy *const policy = lu_policy_for(context->lu_tuning->factor[layout], slots);
        key = mixed(key) + policy->max_lanes + (policy->crews << 16) + ((u64)policy->slot_bytes << 32);
    }
    struct analysis *known = analyses;
    while (known && known->key != key) known = known->next;
    if (!known) {
        known = allocate(sizeof *known);
        *known = (struct analysis){key, analyse(context, rows), analyses};
        while (!atomic_compare_exchange_weak(&analyses, &known->next, known)) {
        }
    }
    struct cprim_lu lu = *known->lu;
    lu.context = context;
    if (context->gpu) lu.tuning = context->lu_tuning;
    return lu;
}

static void add_operations(struct workloads *workloads, const struct item *item, int rows, bool is_small) {
    static const char *const names[] = {"factor", "factor and solve", "solve"};
    static cprim_context cpu;
    const struct lu_tables tables = analysed(&cpu, rows, 0).tables;
    const i64 systems = is_small ? WIDTH : divide_up(BATCH_BYTES / (tables.slots * item->bytes), WIDTH) * WIDTH;
    for (int operation = FACTORS; operation <= SOLVES; operation++)
        for (int width = 1; width <= WIDTH; width *= WIDTH) {
            const i64 values = systems * (operation == SOLVES ? tables.slots : tables.entries), sides = systems * rows;
            const struct workload workload = {
                .inputs = {input_of(item, FRACTIONS, values, operation == SOLVES ? MAX_HUBS : 1),
                           input_of(item, RANDOM, operation == FACTORS ? 0 : sides, 0)},
                .output_bytes = {operation == SOLVES ? 0 : systems * tables.slots * item->bytes,
                                 operation == FACTORS ? 0 : sides * item->bytes},
                .comparison = item == &f64_item ? CLOSE_F64 : CLOSE_F32,
                .item = item,
                .count = systems,
                .rows = rows,
                .width = width,
                .k = tables.slots,
                .variant = operation};
            add_workload(workloads, workload, item->name, "%s, %u slots%s%s", names[operation], tables.slots,
                         width > 1 ? ", interleaved" : "", is_small ? ", few" : "");
        }
}

static void list(struct workloads *workloads) {
    static const int sizes[] = {8, 30, 70, 110, 170, 270, 420, 800};
    for (size_t at = 0; at < COUNT_OF(sizes); at++) add_operations(workloads, &f64_item, sizes[at], false);
    for (size_t at = 0; at < COUNT_OF(sizes); at += 2) add_operations(workloads, &f32_item, sizes[at], false);
    add_operations(workloads, &f64_item, 4, false);
    add_operations(workloads, &f64_item, sizes[1], true);
}

static cprim_status factor_or_solve(const struct invocation *call) {
    const struct workload *const own = call->workload;
    const struct cprim_lu lu = analysed(call->context, (int)own->rows, (u32)own->k);
    cprim_lu_args args = {.lu = &lu,
                          .type = own->item->type,
                          .systems = own->count,
                          .width = own->width,
                          .b = call->in[1],
                          .x = call->out[1]};
    if (own->variant == SOLVES) {
        args.factors = call->in[0];
        return MAKE_CALL(call, cprim_lu_solve, args);
    }
    args.values = call->in[0];
    args.factors = call->out[0];
    args.alpha = DOMINANCE;
    return own->variant == FACTORS ? MAKE_CALL(call, cprim_lu_factor, args)
                                   : MAKE_CALL(call, cprim_lu_factor_solve, args);
}

const struct algorithm lu_algorithm = {.name = "lu",
                                       .weight = 4,
                                       .header = "lu.h",
                                       .header_text = text,
                                       TUNINGS(lu_tunings, lu_parameters, lu_tuning),
                                       .list_workloads = list,
                                       .call = factor_or_solve};
