/* What both back ends are given: an analysed pattern as tables, and one call's arrays.
 * A pivot is a row's place in the order of elimination. A slot is a place in a system's factors, which hold L below its
 * unit diagonal, U above its diagonal, and the reciprocal of each pivot. The last slot is a mark: 0, or KEPT if the
 * others hold the matrix instead; see doubts.h. */
#ifndef CPRIM_LU_KERNELS_PROBLEM_H
#define CPRIM_LU_KERNELS_PROBLEM_H

#include "simt/base.h"

#define NO_INDEX 0xffffffffu
#define KEPT 1

/* The default limit on growth. */
#define HALF_THE_DIGITS_F64 0x1p26
#define HALF_THE_DIGITS_F32 0x1p12f

/* An entry off the diagonal, seen from one of its two pivots. */
struct lu_link {
    u32 other, slot;
};

/* The links of pivot k are those from starts[k] up to starts[k + 1], by rising `other`. */
struct lu_lists {
    const u32 *starts;
    const struct lu_link *links;
};

struct links {
    const struct lu_link *first, *end;
};

FN struct links links_of(struct lu_lists lists, u32 pivot) {
    const struct links links = {lists.links + lists.starts[pivot], lists.links + lists.starts[pivot + 1]};
    return links;
}

/* The place of a pivot's first link with `other` or a later one. */
FN u32 first_link_from(struct lu_lists lists, u32 pivot, u32 other) {
    u32 low = lists.starts[pivot], high = lists.starts[pivot + 1];
    while (low < high) {
        const u32 middle = (low + high) / 2;
        if (lists.links[middle].other < other)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NO_INDEX if there is no such link. */
FN u32 slot_of(struct lu_lists lists, u32 pivot, u32 other) {
    const u32 at = first_link_from(lists, pivot, other);
    return at < lists.starts[pivot + 1] && lists.links[at].other == other ? lists.links[at].slot : NO_INDEX;
}

struct lu_tables {
    u32 rows, entries, slots;
    const u32 *entry_slots;   /* in the caller's order */
    const u32 *entry_of_slot; /* the inverse; the other slots have numbers from `entries` on */
    const u32 *sorted_slots;  /* the entries' slots in rising order, and then the others */
    const u32 *pivot_of_row, *row_of_pivot, *pivot_slots;
    struct lu_lists upper_rows, lower_rows, lower_columns;
};

/* For a solve alone, `values` are the factors, with every slot as an entry: the matrices that were kept. */
struct lu_problem {
    struct lu_tables tables;
    i64 systems, width, sides;
    const void *values, *alphas, *mass, *b;
    void *factors, *x;
    i32 *info;
    double alpha, beta, growth_limit, root_of_limit, inverse_limit;
    bool assembled, shifted, factoring, solving;
};

/* The values that a system has in `values`. */
FN u32 values_size(const struct lu_problem *problem) {
    return problem->assembled ? problem->tables.slots : problem->tables.entries;
}

/* Where a system starts in an array that has `size` values for each. They lie `width` apart. */
FN i64 system_start(i64 system, i64 width, i64 size) {
    const i64 group = (i64)((u64)system / (u64)width);
    return group * width * size + (system - group * width);
}

#endif
