/* The elimination of tiles.h as straight-line code, with the same results. With so few rows, walking the tables takes
 * longer than the arithmetic, and a system's factors fit the registers. */
#ifndef CPRIM_LU_CPU_TINY_H
#define CPRIM_LU_CPU_TINY_H

#include "lu/cpu/tile.h"

enum { MAX_TINY_ROWS = 4 };

#define FOR_UNROLLED(at, first, end) PRAGMA(GCC unroll MAX_TINY_ROWS) for (u32 at = (first); (at) < (end); (at)++)

/* The factors by pivots. An entry that they lack has no bit, and the mark's cell, which is 0 during elimination. */
struct tiny {
    u32 bits;
    reals *cells[MAX_TINY_ROWS][MAX_TINY_ROWS];
};

HOT u32 bit_of(u32 row, u32 column) { return 1U << (row * MAX_TINY_ROWS + column); }
HOT bool has_entry(u32 bits, u32 row, u32 column) { return __builtin_expect((bits & bit_of(row, column)) != 0, true); }

static struct tiny tiny_of(const struct tile *tile) {
    const struct lu_tables *const tables = &tile->problem->tables;
    struct tiny tiny = {};
    for (u32 row = 0; row < tables->rows; row++)
        for (u32 column = 0; column < MAX_TINY_ROWS; column++) {
            const struct lu_lists lists = row < column ? tables->upper_rows : tables->lower_rows;
            const u32 slot = row == column ? tables->pivot_slots[row] : slot_of(lists, row, column);
            if (slot != NO_INDEX) tiny.bits |= bit_of(row, column);
            tiny.cells[row][column] = tile->slots[min_u32(slot, tables->slots - 1)];
        }
    return tiny;
}

HOT void eliminate_part(const struct tile *tile, const struct tiny *tiny, u32 bits, int part) {
    reals values[MAX_TINY_ROWS][MAX_TINY_ROWS], sizes[MAX_TINY_ROWS];
    FOR_UNROLLED(pivot, 0, MAX_TINY_ROWS) {
        if (!has_entry(bits, pivot, pivot)) return;
        reals *const *const cells = tiny->cells[pivot], *const row = values[pivot], peak = {}, gain = {}, size = {};
        FOR_UNROLLED(column, 0, MAX_TINY_ROWS) row[column] = cells[column][part];
        tile->by_pivot[pivot][part] = row[pivot];
        FOR_UNROLLED(left, 0, pivot) {
            if (!has_entry(bits, pivot, left)) continue;
            const reals multiplier = cells[left][part] = row[left] * values[left][left];
            FOR_UNROLLED(column, left + 1, MAX_TINY_ROWS) {
                if (has_entry(bits, left, column)) row[column] -= multiplier * values[left][column];
            }
            peak = peak_of(peak, magnitudes(row[pivot]));
            gain = peak_of(gain, magnitudes(multiplier) * sizes[left]);
        }
        cells[pivot][part] = row[pivot] = 1 / row[pivot];
        FOR_UNROLLED(column, pivot + 1, MAX_TINY_ROWS) {
            cells[column][part] = row[column];
            size = peak_of(size, magnitudes(row[column]));
        }
        tile->peaks[pivot][part] = peak;
        tile->gains[pivot][part] = gain;
        sizes[pivot] = size;
    }
}

HOT void eliminate_tiny(const struct tile *tile, const struct tiny *tiny) {
    const u32 bits = tiny->bits;
#pragma GCC unroll 1
    for (int part = 0; part < PARTS; part++) eliminate_part(tile, tiny, bits, part);
}

#endif
