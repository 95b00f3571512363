#include "definition.h"

#include "fail.h"

#include <stdlib.h>
#include <string.h>

static const char opening[] = "static const struct ";

static struct definition find_definition(const char *text, struct span name) {
    for (const char *start = text; (start = strstr(start, opening)); start++) {
        const char *const type = start + strlen(opening), *const own = type + strcspn(type, " ") + 1;
        const char *const end = strstr(start, "};");
        if (end && (int)strcspn(own, " [") == name.length && memcmp(own, name.start, (size_t)name.length) == 0)
            return (struct definition){
                {start, (int)(end + 2 - start)}, {own, name.length}, .is_array = own[name.length] == '['};
    }
    fail(EXIT_FAILURE, "%.*s is not defined in the header that uses it, or not in a form that the tuner reads",
         name.length, name.start);
}

/* Up to one of `stops` or a comment, without the blanks at its end. */
static struct span text_until(const char *start, const char *stops) {
    const char *end = *start == '"' ? strchr(start + 1, '"') : start;
    while (!strchr(stops, *end) && strncmp(end, "/*", 2) != 0) end++;
    while (end[-1] == ' ' || end[-1] == '\n') end--;
    return (struct span){start, (int)(end - start)};
}

struct definition read_definition(const char *text, struct span name) {
    struct definition definition = find_definition(text, name);
    definition.cells = allocate(MAX_CELLS * sizeof *definition.cells);
    struct cell next = {};
    int depth = 0;
    for (const char *at = strchr(definition.name.start, '{'); at < end_of(definition.whole) - 1;) {
        if (strncmp(at, "/*", 2) == 0) {
            at = strstr(at, "*/") + 2;
        } else if (strchr("{}, \n", *at)) {
            if (*at == '{' && depth == definition.is_array) next = (struct cell){.row = definition.rows++};
            depth += (*at == '{') - (*at == '}');
            at++;
        } else if (*at == '.') {
            next = (struct cell){.designator = text_until(at + 1, "="), .row = next.row};
            at = strchr(at, '=') + 1;
        } else {
            if (definition.cell_count == MAX_CELLS)
                fail(EXIT_FAILURE, "%.*s has over %d values", name.length, name.start, MAX_CELLS);
            next.text = text_until(at, ",}");
            definition.cells[definition.cell_count++] = next;
            next.column++;
            at = end_of(next.text);
        }
    }
    return definition;
}
