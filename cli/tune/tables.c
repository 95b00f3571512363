#include "tables.h"

#include "fail.h"

#include <stdlib.h>
#include <string.h>

struct definition read_list(const struct algorithm *algorithm) {
    return read_definition(algorithm->header_text,
                           (struct span){algorithm->list_name, (int)strlen(algorithm->list_name)});
}

const struct tuned_gpu *entry_for(const struct algorithm *algorithm, int architecture) {
    const struct tuned_gpu *entry = algorithm->list;
    while (entry->architecture != architecture && entry->architecture != OTHER_GPUS) entry++;
    return entry;
}

/* Null for a member that is not listed. */
static const struct parameter *parameter_of(const struct parameter *members, const struct cell *cell) {
    const struct span name = cell->designator;
    for (int left = cell->column; members->name; members++) {
        const bool counts = !name.length || (strncmp(members->name, name.start, (size_t)name.length) == 0 &&
                                             strchr(".[", members->name[name.length]));
        if (counts && left-- == 0) return members;
    }
    return nullptr;
}

static bool is_open(const struct parameter *parameter, u32 value) {
    return parameter->choice_count && (value || parameter->choices[0] == 0);
}

/* A list of parameters that lags behind its struct would make the tuner write into the wrong column. */
static void check_cell(const struct table *table, const struct cell *cell, const struct parameter *parameter,
                       const char *compiled) {
    char *end = nullptr;
    u64 value = 0;
    memcpy(&value, compiled, min_u64(parameter->bytes, sizeof value));
    const u64 written = strtoull(cell->text.start, &end, 10);
    if ((end == end_of(cell->text) && written != value) || (parameter->choice_count && parameter->bytes != sizeof(u32)))
        fail(EXIT_FAILURE, "the parameter %s does not describe column %d of %.*s, or is tuned and no u32",
             parameter->name, cell->column + 1, table->text.name.length, table->text.name.start);
}

static void check_room(const struct tables *tables, bool has_room) {
    if (!has_room) fail(EXIT_FAILURE, "the tables of %s are too large for the tuner", tables->algorithm->name);
}

/* `reference` is the table's name, perhaps after an ampersand. */
static const struct table *add_table(struct tables *tables, struct span reference, struct table table) {
    if (*reference.start == '&') reference = (struct span){reference.start + 1, reference.length - 1};
    table.text = read_definition(tables->algorithm->header_text, reference);
    for (const struct table *known = tables->list; known < tables->list + tables->count; known++) {
        if (known->text.whole.start != table.text.whole.start) continue;
        free(table.text.cells);
        return known;
    }
    const size_t bytes = (size_t)table.text.rows * table.row_bytes;
    table.place = tables->bytes;
    tables->bytes += (size_t)divide_up((i64)bytes, alignof(max_align_t)) * alignof(max_align_t);
    check_room(tables, tables->count < MAX_TABLES && tables->bytes <= MAX_TUNING_BYTES);
    memcpy(tables->compiled.bytes + table.place, table.compiled, bytes);
    tables->list[tables->count] = table;
    return &tables->list[tables->count++];
}

static void read_cell(struct tables *tables, const struct table *table, const struct cell *cell) {
    const struct parameter *const parameter = parameter_of(table->members, cell);
    if (!parameter) return;
    const size_t offset = (size_t)cell->row * table->row_bytes + parameter->offset;
    const char *const compiled = table->compiled + offset;
    check_cell(table, cell, parameter, compiled);
    check_room(tables, tables->link_count < MAX_LINKS && tables->knob_count < MAX_KNOBS);
    if (parameter->members && *(const char *const *)compiled) {
        const struct table target = {.members = parameter->members,
                                     .compiled = *(const char *const *)compiled,
                                     .row_bytes = parameter->row_bytes};
        tables->links[tables->link_count++] =
            (struct link){table, add_table(tables, cell->text, target), cell, table->place + offset};
    } else if (parameter->choice_count && is_open(parameter, *(const u32 *)compiled)) {
        tables->knobs[tables->knob_count++] = (struct knob){table, cell, parameter, table->place + offset};
    }
}

struct tables *read_tables(const struct algorithm *algorithm, const struct tuned_gpu *entry) {
    struct tables *const tables = memset(allocate(sizeof *tables), 0, sizeof *tables);
    tables->algorithm = algorithm;
    tables->entry = entry;
    const struct definition list = read_list(algorithm);
    add_table(tables, list.cells[(entry - algorithm->list) * ENTRY_CELLS + TUNING_CELL].text,
              (struct table){
                  .members = algorithm->parameters, .compiled = entry->tuning, .row_bytes = algorithm->tuning_bytes});
    free(list.cells);
    for (const struct table *table = tables->list; table < tables->list + tables->count; table++)
        for (int at = 0; at < table->text.cell_count; at++) read_cell(tables, table, &table->text.cells[at]);
    copy_tuning(tables, &tables->compiled, &tables->compiled);
    return tables;
}

void free_tables(struct tables *tables) {
    for (int at = 0; at < tables->count; at++) free(tables->list[at].text.cells);
    free(tables);
}

void copy_tuning(const struct tables *tables, const struct tuning *from, struct tuning *to) {
    memmove(to->bytes, from->bytes, tables->bytes);
    for (const struct link *link = tables->links; link < tables->links + tables->link_count; link++)
        *(char **)(to->bytes + link->place) = to->bytes + link->to->place;
}

int row_end(const struct tables *tables, int knob) {
    const struct knob *const first = &tables->knobs[knob];
    while (knob < tables->knob_count && tables->knobs[knob].table == first->table &&
           tables->knobs[knob].cell->row == first->cell->row)
        knob++;
    return knob;
}
