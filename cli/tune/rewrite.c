#include "rewrite.h"

#include "fail.h"
#include "respell.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct header {
    char path[PATH_MAX];
    char *text;
};

static struct header read_header(const char *folder, const struct algorithm *algorithm) {
    struct header header = {};
    snprintf(header.path, PATH_MAX, "%s/%s", folder, algorithm->header);
    FILE *const file = fopen(header.path, "r+");
    if (!file || access(folder, W_OK))
        fail(EXIT_FAILURE, "%s: cannot rewrite: %s; run this in cprim's source folder, or give --headers", header.path,
             strerror(errno));
    char *text = nullptr;
    if (getdelim(&text, &(size_t){0}, '\0', file) < 0) fail(EXIT_FAILURE, "%s is empty", header.path);
    header.text = text;
    fclose(file);
    return header;
}

static void save_header(const char *path, const char *text) {
    char target[PATH_MAX], temporary[PATH_MAX + sizeof ".XXXXXX"];
    struct stat facts;
    if (!realpath(path, target) || stat(target, &facts))
        fail(EXIT_FAILURE, "%s: cannot write: %s", path, strerror(errno));
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", target);
    const int file = mkstemp(temporary);
    if (file >= 0 && dprintf(file, "%s", text) >= 0 && !fchmod(file, facts.st_mode & ACCESSPERMS) && !fsync(file) &&
        !close(file) && !rename(temporary, target))
        return;
    const int error = errno;
    unlink(temporary);
    fail(EXIT_FAILURE, "%s: cannot write: %s", path, strerror(error));
}

static const char *locate(const struct header *header, const struct definition *definition) {
    const char *const found =
        memmem(header->text, strlen(header->text), definition->whole.start, (size_t)definition->whole.length);
    if (!found)
        fail(EXIT_FAILURE, "%s: %.*s has changed since this program was built; build it again", header->path,
             definition->name.length, definition->name.start);
    return found;
}

/* Takes `text` over, and puts it after the definition or in its place. */
static void splice(struct header *header, const struct definition *definition, bool keeps_it, char *text) {
    const char *const start = locate(header, definition), *const end = start + definition->whole.length;
    char *spliced = nullptr;
    if (asprintf(&spliced, "%.*s%s%s", (int)((keeps_it ? end : start) - header->text), header->text, text, end) < 0)
        fail(EXIT_FAILURE, "out of memory");
    free(header->text);
    free(text);
    header->text = spliced;
}

static FILE *open_text(char **text) {
    static size_t size;
    FILE *const file = open_memstream(text, &size);
    if (!file) fail(EXIT_FAILURE, "out of memory");
    return file;
}

void check_header(const char *folder, const struct algorithm *algorithm) {
    const struct header header = read_header(folder, algorithm);
    const struct definition list = read_list(algorithm);
    locate(&header, &list);
    for (int entry = 0; entry < list.rows; entry++) {
        struct tables *const tables = read_tables(algorithm, algorithm->list + entry);
        for (int at = 0; at < tables->count; at++) locate(&header, &tables->list[at].text);
        free_tables(tables);
    }
    free(list.cells);
    free(header.text);
}

struct fate {
    bool is_changed, is_copied;
    spelling name;
};

struct rewriting {
    const struct tables *tables;
    const struct tuning *tuning;
    int architecture;
    struct fate fates[MAX_TABLES];
};

static struct fate *fate_of(struct rewriting *rewriting, const struct table *table) {
    return &rewriting->fates[table - rewriting->tables->list];
}

/* The length of a name without _sm90, _portable and the like. `owner` gets the number, or 0. */
static int stem_of(struct span name, int *owner) {
    const char *const last = memrchr(name.start, '_', (size_t)name.length);
    *owner = last && strncmp(last, "_sm", 3) == 0 ? (int)strtol(last + 3, nullptr, 10) : 0;
    return *owner || (last && strncmp(last, "_portable", 9) == 0) ? (int)(last - name.start) : name.length;
}

static bool others_use(const struct algorithm *algorithm, int architecture, const struct table *table) {
    bool found = false;
    const struct tuned_gpu *entry = algorithm->list;
    do {
        struct tables *const other = read_tables(algorithm, entry);
        for (int at = 0; at < other->count && entry->architecture != architecture; at++)
            found |= other->list[at].text.whole.start == table->text.whole.start;
        free_tables(other);
    } while (!found && entry++->architecture != OTHER_GPUS);
    return found;
}

static bool has_name(const struct header *header, const char *name) {
    for (const char *at = header->text; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && strchr(" [", at[strlen(name)])) return true;
    return false;
}

/* A table with another architecture's name is never shared, since tuning that one would change it. */
static void decide_fate(struct rewriting *rewriting, const struct header *header, const struct table *table) {
    const struct tables *const tables = rewriting->tables;
    struct fate *const fate = fate_of(rewriting, table);
    for (const struct knob *knob = tables->knobs; knob < tables->knobs + tables->knob_count; knob++)
        fate->is_changed |=
            knob->table == table && *value_in(rewriting->tuning, knob) != *value_in(&tables->compiled, knob);
    for (const struct link *link = tables->links; link < tables->links + tables->link_count; link++)
        fate->is_changed |= link->from == table && fate_of(rewriting, link->to)->is_copied;

    const struct span name = table->text.name;
    int owner = 0;
    const int stem = stem_of(name, &owner);
    fate->is_copied = owner ? owner != rewriting->architecture
                            : fate->is_changed && others_use(tables->algorithm, rewriting->architecture, table);
    snprintf(fate->name, MAX_SPELLING, "%.*s", name.length, name.start);
    for (int turn = 1; fate->is_copied && (turn == 1 || has_name(header, fate->name)); turn++)
        snprintf(fate->name, MAX_SPELLING, "%.*s%.*d_sm%d", stem, name.start, turn > 1, turn > 1 ? turn : 0,
                 rewriting->architecture);
}

static void spell_number(u32 value, struct span before, spelling text) {
    const int shift = value % (1 << 20) == 0 ? 20 : 10;
    if (memchr(before.start, '<', (size_t)before.length) && value % (1U << shift) == 0)
        snprintf(text, MAX_SPELLING, "%u << %d", value >> shift, shift);
    else
        snprintf(text, MAX_SPELLING, "%u", value);
}

static void write_table(struct rewriting *rewriting, const struct table *table, int name_width, FILE *out) {
    const struct tables *const tables = rewriting->tables;
    spelling cells[MAX_CELLS] = {};
    for (const struct knob *knob = tables->knobs; knob < tables->knobs + tables->knob_count; knob++)
        if (knob->table == table && *value_in(rewriting->tuning, knob) != *value_in(&tables->compiled, knob))
            spell_number(*value_in(rewriting->tuning, knob), knob->cell->text, cells[knob->cell - table->text.cells]);
    for (const struct link *link = tables->links; link < tables->links + tables->link_count; link++)
        if (link->from == table)
            snprintf(cells[link->cell - table->text.cells], MAX_SPELLING, "%s%.90s", link->to->text.is_array ? "" : "&",
                     fate_of(rewriting, link->to)->name);
    respell(&table->text, fate_of(rewriting, table)->name, name_width, cells, out);
}

static bool is_one_line(const struct table *table) {
    return !memchr(table->text.whole.start, '\n', (size_t)table->text.whole.length);
}

/* The copies of all tables of one kind follow the last of them, so they precede whatever points to them. */
static void add_copies(struct rewriting *rewriting, struct header *header, const struct table *last) {
    const struct table *const list = rewriting->tables->list, *const end = list + rewriting->tables->count;
    int width = 0;
    for (const struct table *table = list; table < end; table++) {
        if (table->members != last->members) continue;
        if (table->text.whole.start > last->text.whole.start) return;
        if (fate_of(rewriting, table)->is_copied)
            width = (int)max_i64(width, (i64)strlen(fate_of(rewriting, table)->name));
    }
    char *text = nullptr;
    FILE *const out = open_text(&text);
    for (const struct table *table = list; table < end; table++) {
        if (table->members != last->members || !fate_of(rewriting, table)->is_copied) continue;
        fputs(ftell(out) && is_one_line(table) ? "\n" : "\n\n", out);
        write_table(rewriting, table, is_one_line(table) ? width : 0, out);
    }
    fclose(out);
    splice(header, &last->text, true, text);
}

static void write_entry(FILE *out, struct span architecture, struct span tuning, int width, struct span gpu) {
    fprintf(out, "    {%10.*s, %.*s,%*s %.*s},\n", architecture.length, architecture.start, tuning.length, tuning.start,
            width - tuning.length, "", gpu.length, gpu.start);
}

static void update_list(struct header *header, const struct algorithm *algorithm, const char *name,
                        const struct gpu *gpu) {
    char number[16], reference[MAX_SPELLING + 1], quoted[sizeof gpu->name + 2], *text = nullptr;
    const char *const model = gpu->name + (strncmp(gpu->name, "NVIDIA ", 7) == 0 ? 7 : 0);
    const struct span own[] = {{number, sprintf(number, "%d", gpu->architecture)},
                               {reference, sprintf(reference, "&%s", name)},
                               {quoted, sprintf(quoted, "\"%s\"", model)}};
    for (int at = 1; at < own[GPU_CELL].length - 1; at++)
        if (!isalnum((u8)quoted[at]) && !strchr("-.()", quoted[at])) quoted[at] = ' ';

    const struct definition list = read_list(algorithm);
    int width = own[TUNING_CELL].length;
    for (int entry = 0; entry < list.rows; entry++)
        if (algorithm->list[entry].architecture != gpu->architecture)
            width = (int)max_i64(width, list.cells[entry * ENTRY_CELLS + TUNING_CELL].text.length);
    FILE *const out = open_text(&text);
    fprintf(out, "static const struct tuned_gpu %s[] = {\n", algorithm->list_name);
    bool is_written = false;
    for (int entry = 0; entry < list.rows; entry++) {
        const struct cell *const cells = list.cells + entry * ENTRY_CELLS;
        if (!is_written && (is_written = algorithm->list[entry].architecture <= gpu->architecture))
            write_entry(out, own[ARCHITECTURE_CELL], own[TUNING_CELL], width, own[GPU_CELL]);
        if (algorithm->list[entry].architecture != gpu->architecture)
            write_entry(out, cells[ARCHITECTURE_CELL].text, cells[TUNING_CELL].text, width, cells[GPU_CELL].text);
    }
    fputs("};", out);
    fclose(out);
    splice(header, &list, false, text);
    free(list.cells);
}

void rewrite_header(const char *folder, const struct tables *tables, const struct tuning *tuning,
                    const struct gpu *gpu) {
    struct header header = read_header(folder, tables->algorithm);
    struct rewriting rewriting = {tables, tuning, gpu->architecture, {}};
    for (int at = tables->count - 1; at >= 0; at--) decide_fate(&rewriting, &header, &tables->list[at]);
    for (int at = 0; at < tables->count; at++) add_copies(&rewriting, &header, &tables->list[at]);
    for (int at = 0; at < tables->count; at++) {
        if (!rewriting.fates[at].is_changed || rewriting.fates[at].is_copied) continue;
        char *text = nullptr;
        FILE *const out = open_text(&text);
        write_table(&rewriting, &tables->list[at], 0, out);
        fclose(out);
        splice(&header, &tables->list[at].text, false, text);
    }
    update_list(&header, tables->algorithm, rewriting.fates[0].name, gpu);
    save_header(header.path, header.text);
    free(header.text);
}
