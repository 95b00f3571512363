/* One architecture's tuning as a set of tables: where its header spells each value, and copies that can be changed. */
#ifndef CPRIM_TUNE_TABLES_H
#define CPRIM_TUNE_TABLES_H

#include "algorithm.h"
#include "definition.h"

enum { MAX_TABLES = 128, MAX_KNOBS = 1024, MAX_LINKS = 256, MAX_TUNING_BYTES = 16384 };

/* The tuning's own struct counts as a table of one row, and comes first. */
struct table {
    struct definition text;
    const struct parameter *members;
    const char *compiled;
    size_t row_bytes;
    size_t place; /* in a struct tuning */
};

/* A value that the search may change. The knobs of a row are neighbours. */
struct knob {
    const struct table *table;
    const struct cell *cell;
    const struct parameter *parameter;
    size_t place;
};

/* A pointer from one table to another. */
struct link {
    const struct table *from, *to;
    const struct cell *cell;
    size_t place;
};

/* All tables in one block. The algorithm's tuning struct starts it. */
struct tuning {
    alignas(max_align_t) char bytes[MAX_TUNING_BYTES];
};

struct tables {
    const struct algorithm *algorithm;
    const struct tuned_gpu *entry;
    int count, knob_count, link_count;
    size_t bytes;
    struct table list[MAX_TABLES];
    struct knob knobs[MAX_KNOBS];
    struct link links[MAX_LINKS];
    struct tuning compiled;
};

/* The cells of an algorithm's list, for each entry. */
enum { ARCHITECTURE_CELL, TUNING_CELL, GPU_CELL, ENTRY_CELLS };
struct definition read_list(const struct algorithm *algorithm);

const struct tuned_gpu *entry_for(const struct algorithm *algorithm, int architecture);

struct tables *read_tables(const struct algorithm *algorithm, const struct tuned_gpu *entry);
void free_tables(struct tables *tables);

/* The copy's pointers lead to its own tables. */
void copy_tuning(const struct tables *tables, const struct tuning *from, struct tuning *to);

static inline u32 *value_in(const struct tuning *tuning, const struct knob *knob) {
    return (u32 *)(tuning->bytes + knob->place);
}

/* The first knob of the next row. */
int row_end(const struct tables *tables, int knob);

#endif
