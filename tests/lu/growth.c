#include "growth.h"

#include "guarded.h"
#include "reals.h"

#include "lu/lu.h"

#include <math.h>
#include <string.h>

enum { LIMIT = 1024, MULTIPLIER = 32, ROW_ORDERS = 20 };

/* A diagonal matrix with two more entries, whose term lies off the diagonal. */
struct example {
    u32 pivot;
    struct lu_link lower, upper;
    bool outgrown;
};

static struct lu_link any_of(struct links links, struct random *random) {
    return links.first[random_below(random, (int)(links.end - links.first))];
}

static bool is_possible(const struct lu_tables *tables, struct example example) {
    return example.lower.other != example.upper.other && tables->entry_of_slot[example.lower.slot] < tables->entries &&
           tables->entry_of_slot[example.upper.slot] < tables->entries;
}

/* Each entry gets a partner. There are at most as many examples as slots. */
static size_t list_examples(const struct lu_tables *tables, struct example *examples, struct random *random) {
    size_t count = 0;
    for (u32 pivot = 0; pivot < tables->rows; pivot++) {
        const struct links lower = links_of(tables->lower_columns, pivot), upper = links_of(tables->upper_rows, pivot);
        if (lower.first == lower.end || upper.first == upper.end) continue;
        for (const struct lu_link *at = lower.first; at < lower.end; at++)
            examples[count++] = (struct example){pivot, *at, any_of(upper, random), !one_in(random, 4)};
        for (const struct lu_link *at = upper.first; at < upper.end; at++)
            examples[count++] = (struct example){pivot, any_of(lower, random), *at, !one_in(random, 4)};
    }
    size_t kept = 0;
    for (size_t at = 0; at < count; at++)
        if (is_possible(tables, examples[at])) examples[kept++] = examples[at];
    return kept;
}

/* The row that grows has a size of MULTIPLIER. */
static void fill_system(const struct lu_tables *tables, struct example example, cprim_type type, void *slots,
                        struct random *random) {
    const double scale = ldexp(1, -random_below(random, ROW_ORDERS));
    memset(slots, 0, tables->slots * cprim_type_size(type));
    for (u32 pivot = 0; pivot < tables->rows; pivot++)
        set_real(slots, type, tables->pivot_slots[pivot], pivot == example.pivot ? scale : 1);
    set_real(slots, type, example.lower.slot, one_in(random, 2) ? MULTIPLIER : -MULTIPLIER);
    set_real(slots, type, example.upper.slot, scale * LIMIT * (example.outgrown ? -1.01 : 0.99));
}

void check_growth(cprim_context *context, cprim_type type, enum family family, int rows) {
    struct random random = {(uint64_t)rows};
    const struct pattern pattern = make_pattern(family, rows, false, &random);
    const cprim_lu_pattern csr = described(&pattern);
    cprim_lu *lu = nullptr;
    EXPECT_OK(cprim_lu_analyse(context, &csr, &lu));
    struct example *const examples = zeroed(lu->tables.slots, sizeof *examples);
    const size_t systems = list_examples(&lu->tables, examples, &random);
    const size_t bytes = lu->tables.slots * cprim_type_size(type);
    const struct guarded factors = make_guarded(context, systems * bytes, 0, &random);
    for (size_t system = 0; system < systems; system++)
        fill_system(&lu->tables, examples[system], type, (char *)factors.host + system * bytes, &random);
    upload(&factors);

    EXPECT_OK(cprim_lu_factor(context, &(cprim_lu_args){.lu = lu,
                                                        .type = type,
                                                        .systems = (int64_t)systems,
                                                        .values = factors.data,
                                                        .assembled = true,
                                                        .factors = factors.data,
                                                        .growth_limit = LIMIT}));
    download(&factors);
    for (size_t system = 0; system < systems; system++)
        EXPECT(real_at(factors.host, type, (system + 1) * lu->tables.slots - 1) ==
               (examples[system].outgrown ? KEPT : 0));
    free_guarded(&factors);
    free(examples);
    cprim_lu_destroy(lu);
    free_pattern(&pattern);
}
