/* Top-k of every row by sorting it, for one item width. */
#include "core/error.h"
#include "topk/row.h"

#include <stdlib.h>

struct candidate {
    bits_t key;
    i64 position;
};

static int by_position(const void *left, const void *right) {
    const struct candidate *const a = left, *const b = right;
    return (a->position > b->position) - (a->position < b->position);
}

static int best_first(const void *left, const void *right) {
    const struct candidate *const a = left, *const b = right;
    return a->key == b->key ? by_position(a, b) : (a->key < b->key) - (a->key > b->key);
}

cprim_status VARIANT_NAME(const struct topk_problem *problem) {
    struct candidate *const list = calloc((size_t)problem->item.size + 1, sizeof *list);
    if (!list) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for rows of %lld items", problem->item.size);
    for (i64 number = 0; number < problem->rows; number++) {
        const struct topk_row row = topk_row_of(problem, number);
        i64 count = 0, slot = 0;
        for (i64 at = 0; at < row.length; at++)
            if (!problem->ids.data || id_at(problem, &row, at) != -1)
                list[count++] = (struct candidate){key_of(row.items[at * problem->item.in], problem->order), at};
        qsort(list, (size_t)count, sizeof *list, best_first);
        count = min_i64(count, row.k);
        if (problem->output == TOPK_BY_INDEX) qsort(list, (size_t)count, sizeof *list, by_position);
        for (i64 at = problem->output == TOPK_KTH_ONLY ? max_i64(row.k - 1, 0) : 0; at < count; at++)
            write_slot(problem, &row, slot++, row.items[list[at].position * problem->item.in],
                       index_of(problem, &row, list[at].position));
        while (slot < topk_slots(problem)) write_unused_slot(problem, &row, slot++, problem->order);
    }
    free(list);
    return CPRIM_OK;
}
