#include "patterns.h"

enum { CHAIN = 40, MOST_HUBS = 24 };

struct builder {
    struct pattern pattern;
    int row, room;
    int *last_row; /* by column, from 1 */
    struct random *random;
};

static void add(struct builder *builder, int column) {
    struct pattern *const pattern = &builder->pattern;
    if (column < 0 || column >= pattern->rows || builder->last_row[column] == builder->row + 1) return;
    builder->last_row[column] = builder->row + 1;
    if (pattern->entries == builder->room) {
        int32_t *const grown = realloc(pattern->indices, (size_t)(builder->room *= 2) * sizeof *grown);
        if (!grown) abort();
        pattern->indices = grown;
    }
    const int64_t place = random_between(builder->random, pattern->indptr[builder->row], pattern->entries);
    pattern->indices[pattern->entries] = column;
    pattern->indices[pattern->entries++] = pattern->indices[place];
    pattern->indices[place] = column;
}

static void add_row(struct builder *builder, enum family family) {
    struct random *const random = builder->random;
    const int row = builder->row, rows = builder->pattern.rows, hubs = rows / 8 < MOST_HUBS ? rows / 8 + 1 : MOST_HUBS;
    const bool full = family == DENSE || (family == ARROW && row == 0), hub = family == MECHANISM && row < hubs;
    for (int column = 0; (full || hub) && column < rows; column++)
        if (full || one_in(random, row + 1)) add(builder, column);
    for (int turn = 0; turn < 3; turn++) {
        if (family == MECHANISM) add(builder, random_below(random, hubs));
        if (family == MECHANISM && turn) add(builder, row / CHAIN * CHAIN + random_below(random, CHAIN));
        if (family == SCATTERED) add(builder, random_below(random, rows));
        if (family == BAND) add(builder, row - turn), add(builder, row + turn);
        if (family == ARROW) add(builder, 0);
    }
}

struct pattern make_pattern(enum family family, int rows, bool gaps, struct random *random) {
    struct builder builder = {.pattern = {rows, 0, zeroed(rows + 1, sizeof(int32_t)), zeroed(1, sizeof(int32_t))},
                              .room = 1,
                              .last_row = zeroed(rows, sizeof(int)),
                              .random = random};
    for (; builder.row < rows; builder.row++) {
        if (gaps && one_in(random, 3)) builder.last_row[builder.row] = builder.row + 1;
        add(&builder, builder.row);
        add_row(&builder, family);
        builder.pattern.indptr[builder.row + 1] = builder.pattern.entries;
    }
    free(builder.last_row);
    return builder.pattern;
}

void free_pattern(const struct pattern *pattern) {
    free(pattern->indptr);
    free(pattern->indices);
}
