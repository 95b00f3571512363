/* Reads the text of one `static const struct` in a tuning header. */
#ifndef CPRIM_TUNE_DEFINITION_H
#define CPRIM_TUNE_DEFINITION_H

#include <stddef.h>

struct span {
    const char *start;
    int length;
};

static inline const char *end_of(struct span span) { return span.start + span.length; }

/* One value between commas or braces. */
struct cell {
    struct span text;
    struct span designator; /* the last one before it, without its dot; or empty */
    int row, column;        /* columns count from that designator, if there is one */
};

enum { MAX_CELLS = 1024 };

struct definition {
    struct span whole, name; /* from `static` to the semicolon */
    bool is_array;
    int rows, cell_count;
    struct cell *cells; /* from malloc */
};

/* Fails unless `text` defines `name`. */
struct definition read_definition(const char *text, struct span name);

#endif
