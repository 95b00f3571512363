/* Moves a tile's values with a thread for each vector of a slot, so for several systems at once. */
#ifndef CPRIM_LU_KERNELS_VECTORS_H
#define CPRIM_LU_KERNELS_VECTORS_H

#include "lu/kernels/lanes.h"

enum { VECTOR_REALS = sizeof(struct vector) / REAL_BYTES, HAS_VECTORS = IN_SHARED && SYSTEMS >= VECTOR_REALS };
enum { SLOT_VECTORS = HAS_VECTORS ? SYSTEMS / VECTOR_REALS : 1, SLOTS_AT_ONCE = TEAM / SLOT_VECTORS };
enum { SLOT_TURNS = (SLOTS + SLOTS_AT_ONCE - 1) / SLOTS_AT_ONCE, COPIES_AT_ONCE = 24 };

union reals {
    struct vector vector;
    real of[VECTOR_REALS];
};

FN u32 own_slot() { return team_thread() / SLOT_VECTORS; }
FN i64 own_system(i64 tile) { return tile * SYSTEMS + team_thread() % SLOT_VECTORS * VECTOR_REALS; }
FN struct vector *own_vector(real *workspace, u32 slot) {
    return (struct vector *)workspace + slot * SLOT_VECTORS + team_thread() % SLOT_VECTORS;
}

FN struct vector scaled(union reals reals, real scale) {
    UNROLL
    for (u32 at = 0; at < VECTOR_REALS; at++) reals.of[at] *= scale;
    return reals.vector;
}

FN struct strided values_of(const struct lu_problem *problem, i64 system) {
    return system_in(problem->values, problem, system, ASSEMBLED ? SLOTS : ENTRIES, 0);
}

/* The slot of each entry, in the order in which they lie. */
FN const u32 *slots_of_entries(const struct lu_problem *problem) {
    return ASSEMBLED ? problem->tables.sorted_slots : problem->tables.entry_slots;
}

FN bool lies_in_vectors(const struct lu_problem *problem, i64 tile) {
    return INTERLEAVED && HAS_VECTORS && ARCHITECTURE >= 80 && problem->width % VECTOR_REALS == 0 &&
           (u64)problem->values % sizeof(struct vector) == 0 && (tile + 1) * SYSTEMS <= problem->systems;
}

/* Interleaved values can be read in any order. That of the slots meets no bank twice, and zeroes the fill-in too. */
FN void read_by_slots(const struct lu_problem *problem, real *workspace, i64 tile) {
    const struct strided values = values_of(problem, own_system(tile));
    const u32 own = own_slot(), *const entry_of_slot = problem->tables.entry_of_slot + own;
    struct vector *const vectors = (struct vector *)workspace + team_thread();
    NO_UNROLL
    for (u32 first = 0; (i32)first < SLOT_TURNS; first += COPIES_AT_ONCE) {
        u32 entries[COPIES_AT_ONCE] = {};
        UNROLL
        for (u32 at = 0, turn = first; at < min_u32(COPIES_AT_ONCE, SLOT_TURNS); at++, turn++)
            if (own + turn * SLOTS_AT_ONCE < SLOTS) entries[at] = entry_of_slot[turn * SLOTS_AT_ONCE];
        warp_sync(); /* ptxas would split read-only loads, or any without this, into batches of six */
        UNROLL
        for (u32 at = 0, turn = first; at < min_u32(COPIES_AT_ONCE, SLOT_TURNS); at++, turn++) {
            const u32 slot = own + turn * SLOTS_AT_ONCE;
            const real *const from = value_at(values, ASSEMBLED ? slot : entries[at]);
            if (slot < SLOTS)
                start_copy_or_zero(vectors + turn * TEAM, (const struct vector *)from, entries[at] < ENTRIES);
        }
    }
    finish_copies();
    if (problem->beta == 1) return;
    UNROLL_BY(4)
    for (u32 turn = 0; turn < SLOT_TURNS; turn++) {
        if (own + turn * SLOTS_AT_ONCE >= SLOTS || READ_ONLY(entry_of_slot + turn * SLOTS_AT_ONCE) >= ENTRIES) continue;
        const union reals reals = {vectors[turn * TEAM]};
        vectors[turn * TEAM] = scaled(reals, (real)problem->beta);
    }
}

/* Values that lie system by system are moved across a vector's systems. Then a warp's load or store touches fewer
 * lines, and one index serves all those systems. */
enum { MOVES_ACROSS = !INTERLEAVED && HAS_VECTORS, ENTRY_LOADS = (LOADS + VECTOR_REALS - 1) / VECTOR_REALS };

/* All loads of a batch are in flight together. */
FN void read_batch_across(const struct lu_problem *problem, real *workspace, const struct strided *values, u32 first,
                          u32 count) {
    const u32 loads = (count + SLOTS_AT_ONCE - 1) / SLOTS_AT_ONCE, own = first + own_slot();
    u32 slots[ENTRY_LOADS] = {};
    union reals reals[ENTRY_LOADS] = {};
    UNROLL
    for (u32 load = 0; load < loads; load++) {
        if (load * SLOTS_AT_ONCE + own_slot() >= count) continue;
        slots[load] = READ_ONLY(slots_of_entries(problem) + own + load * SLOTS_AT_ONCE);
        UNROLL
        for (u32 at = 0; at < VECTOR_REALS; at++)
            reals[load].of[at] =
                ASSEMBLED ? values[at].first[slots[load]] : (values[at].first + own)[load * SLOTS_AT_ONCE];
    }
    UNROLL
    for (u32 load = 0; load < loads; load++)
        if (load * SLOTS_AT_ONCE + own_slot() < count)
            *own_vector(workspace, slots[load]) = scaled(reals[load], (real)problem->beta);
}

FN void read_across(const struct lu_problem *problem, real *workspace, i64 tile) {
    struct strided values[VECTOR_REALS];
    UNROLL
    for (u32 at = 0; at < VECTOR_REALS; at++)
        values[at] = values_of(problem, min_i64(own_system(tile) + at, problem->systems - 1));
    const u32 batch = ENTRY_LOADS * SLOTS_AT_ONCE, rest = ENTRIES % batch;
    NO_UNROLL
    for (u32 first = 0; first != ENTRIES - rest; first += batch)
        read_batch_across(problem, workspace, values, first, batch);
    read_batch_across(problem, workspace, values, ENTRIES - rest, rest);
    const struct vector zeros = {};
    UNROLL_BY(8)
    for (u32 first = ENTRIES; first < SLOTS; first += SLOTS_AT_ONCE)
        if (first + own_slot() < SLOTS)
            *own_vector(workspace, READ_ONLY(problem->tables.sorted_slots + first + own_slot())) = zeros;
}

FN void write_across(const struct lu_problem *problem, real *workspace, i64 tile) {
    real *const factors = system_in(problem->factors, problem, own_system(tile), SLOTS, own_slot()).first;
    const struct vector *const vectors = (struct vector *)workspace + team_thread();
    const i64 live = problem->systems - own_system(tile);
    UNROLL_BY((SOLVING ? 4 : 24)) /* see SELDOM */
    for (u32 turn = 0; turn < SLOT_TURNS; turn++) {
        if (own_slot() + turn * SLOTS_AT_ONCE >= SLOTS) continue;
        const union reals reals = {vectors[turn * TEAM]};
        UNROLL
        for (u32 at = 0; at < VECTOR_REALS; at++)
            if (at < live) (factors + turn * SLOTS_AT_ONCE)[at * SLOTS] = reals.of[at];
    }
}

#endif
