#include "respell.h"

#include "simt/base.h"

#include <string.h>

enum { MAX_COLUMNS = 64 };

static struct span text_of(const struct definition *definition, const spelling *cells, int at) {
    return *cells[at] ? (struct span){cells[at], (int)strlen(cells[at])} : definition->cells[at].text;
}

static bool is_pointer(const struct cell *cell) { return *cell->text.start == '&'; }

static int blanks_before(const char *text) {
    int count = 0;
    while (text[-count - 1] == ' ') count++;
    return count;
}

/* Pointers are flush left and numbers flush right. This is how far a cell's start moves if its column stays. */
static int own_move(const struct definition *definition, const spelling *cells, int at) {
    const struct cell *const cell = &definition->cells[at];
    return is_pointer(cell) ? 0 : cell->text.length - text_of(definition, cells, at).length;
}

/* The blanks before a cell, once its column has moved right by shifts[column]. */
static int blanks_for(const struct definition *definition, const spelling *cells, const int *shifts, int at) {
    const struct cell *const cell = &definition->cells[at];
    const int blanks = blanks_before(cell->text.start);
    if (cell->designator.length) return blanks;
    const int pushed = cell->column == 0 ? 0
                                         : shifts[cell->column - 1] + own_move(definition, cells, at - 1) +
                                               text_of(definition, cells, at - 1).length - cell[-1].text.length;
    return blanks + shifts[cell->column] + own_move(definition, cells, at) - pushed;
}

static void find_shifts(const struct definition *definition, const spelling *cells, int *shifts) {
    for (int column = 0; column < MAX_COLUMNS; column++) {
        shifts[column] = column ? shifts[column - 1] : 0;
        for (int at = 0; at < definition->cell_count; at++) {
            const char *const start = definition->cells[at].text.start;
            const int least = start[-blanks_before(start) - 1] == ',';
            if (definition->cells[at].column == column)
                shifts[column] += (int)max_i64(0, least - blanks_for(definition, cells, shifts, at));
        }
    }
}

static int place_in_line(const char *text) {
    int place = 0;
    while (text[-place - 1] != '\n') place++;
    return place;
}

/* What lies before the first row. The words of a heading there move with their columns. */
static void write_heading(const struct definition *definition, const char *text, const char *end, const int *shifts,
                          FILE *out) {
    const char *const heading = memmem(text, (size_t)(end - text), "/*", 2);
    const char *const heading_end = heading ? strstr(heading, "*/") : nullptr;
    for (int column = 0, moved = 0; text < end; fputc(*text++, out)) {
        if (!heading || text < heading || text >= heading_end || text[-1] != ' ' || *text == ' ') continue;
        while (column + 1 < definition->cell_count && definition->cells[column + 1].column == column + 1 &&
               place_in_line(text) > place_in_line(end_of(definition->cells[column].text)))
            column++;
        fprintf(out, "%*s", shifts[column] - moved, "");
        moved = shifts[column];
    }
}

void respell(const struct definition *definition, const char *name, int name_width, const spelling *cells, FILE *out) {
    int shifts[MAX_COLUMNS];
    find_shifts(definition, cells, shifts);
    const char *done = end_of(definition->name);
    fprintf(out, "%.*s%-*s", (int)(definition->name.start - definition->whole.start), definition->whole.start,
            name_width, name);
    if (name_width) done += strspn(done, " ") - 1;
    for (int at = 0; at < definition->cell_count; at++) {
        const char *const start = definition->cells[at].text.start, *const blanks = start - blanks_before(start);
        const struct span text = text_of(definition, cells, at);
        if (at == 0)
            write_heading(definition, done, blanks, shifts, out);
        else
            fwrite(done, 1, (size_t)(blanks - done), out);
        fprintf(out, "%*s%.*s", blanks_for(definition, cells, shifts, at), "", text.length, text.start);
        done = end_of(definition->cells[at].text);
    }
    fwrite(done, 1, (size_t)(end_of(definition->whole) - done), out);
}
