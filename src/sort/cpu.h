/* What the files of the sort's CPU back end share. */
#ifndef CPRIM_SORT_CPU_H
#define CPRIM_SORT_CPU_H

#include "simt/tiles.h"
#include "sort/sort.h"

enum { BYTE_VALUES = 256, PROBED_PAIRS = 16, QUAD = 4 };

/* Items that belong in their own stretch of the output, and the buffer that they are in. */
struct node {
    i64 begin, end;
    i64 origin; /* where indices count from */
    enum sort_buffer buffer;
    int threads;
    bool has_team; /* those threads are awake */
};

static inline struct node node_within(struct node node, i64 from, i64 to) {
    node.begin = from;
    node.end = to;
    return node;
}

/* A stretch of a node. It begins where the one before ends. */
struct run {
    i64 end;
    enum trend { RISING, FALLING, FALLING_WITH_TIES, NO_TREND } trend;
};

/* A key's digit is (key - least) >> shift & mask. */
struct digits {
    u64 least, mask;
    u32 shift;
};

/* The counters of COUNT_STRAYS, PEEL and SPLIT. */
enum { EARLY, SPINE, LATE, STRAY_KINDS };

enum loop_kind {
    RUN,         /* finds the one at the start */
    RANGE,       /* finds the least and the greatest key */
    PACK,        /* fills the destination's keys with words, and after those with the keys if they are wide */
    PROBE,       /* counts the drops in PROBED_PAIRS pairs of keys that lie `distance` apart */
    COUNT,       /* the digits */
    COUNT_BYTES, /* the two low bytes of key - least, at once */
    SCATTER,
    COUNT_STRAYS,
    PEEL,   /* scatters the strays and the rest */
    INSERT, /* sorts a run at the start, for as long as items move no further than `distance` on average */
    TIES,   /* restores their order after a reversal */

    /* Those of cpu_rows.c. */
    PLACE,        /* sorts each row of `distance` items; where the source has no values, they are indices */
    PLACE_AROUND, /* the same for rows that share a common key */
    ROWS_RISE,    /* finds whether all such rows do */
    COMMON,       /* looks for a key that most samples equal */
    SPLIT         /* scatters the keys below, at and above the common one; the counters get where each kind ends */
};

struct survey {
    struct run run;
    u64 least, greatest;
    int drops;
    bool holds; /* what ROWS_RISE or COMMON asks */
    u32 shift;  /* the low bits that words lack of their keys */
};

struct loop {
    enum loop_kind kind;
    struct columns source, destination;
    i64 begin, end, distance, first_index;
    struct digits digits;
    i64 *counters; /* which counts add to, and where SCATTER puts each digit's next item */
    struct survey survey;
};

static inline struct loop loop_over(const struct sort_job *job, struct node node, enum loop_kind kind,
                                    enum sort_buffer destination) {
    return (struct loop){.kind = kind,
                         .source = job->params.buffers[node.buffer],
                         .destination = job->params.buffers[destination],
                         .begin = node.begin,
                         .end = node.end};
}

static inline enum sort_buffer other_buffer(const struct sort_job *job, enum sort_buffer buffer) {
    const bool in_output = buffer == OUTPUT_BUFFER || (buffer == INPUT_BUFFER && sorts_in_place(&job->params));
    return in_output ? SPARE_BUFFER : OUTPUT_BUFFER;
}

/* A word has an item's key, of at most 2^WORD_KEY_BITS either way, above its position in a short node. Its bits are
 * also those of a positive normal double, since more vector instructions can order doubles than such wide integers. */
enum { WORD_POSITION_BITS = 16, WORD_KEY_BITS = 45 };
enum { WORDS_PER_ITEM = 3 }; /* of room that a short node needs */

HOT i64 word_of(i64 key, i64 position) { return (key + (2LL << WORD_KEY_BITS)) << WORD_POSITION_BITS | position; }
HOT u16 position_of(i64 word) { return (u16)word; }

void cprim_sort_loop(const struct sort_job *job, struct loop *loop);

/* Gives a node in the input its indices, if any. They start out in the output, and are then sorted as values are. */
void cprim_sort_number(const struct sort_job *job, struct node node);

/* Copies whole rows of `length` items from the input to as much of the output as is wanted. */
void cprim_sort_copy_rows(const struct sort_job *job, struct node node, i64 length);

/* Copies a node's items, or their reverse, to the columns of `destination` that are not null. */
void cprim_sort_copy(const struct sort_job *job, struct node node, struct columns destination, bool reversed);

/* The same, to as much of the output as is wanted. */
void cprim_sort_finish(const struct sort_job *job, struct node node, bool reversed);

/* Sorts each `length` items of a node, which is at most SORT_CPU_PLACED_FLOATS, by PLACE or PLACE_AROUND. */
void cprim_sort_place(const struct sort_job *job, struct node node, enum loop_kind kind, i64 length);

void cprim_sort_node(const struct sort_job *job, struct node node);

/* Sorts a node if it is largely in order, or in the reverse, and says whether it did. Otherwise it may have moved it.
 */
bool cprim_sort_runs(const struct sort_job *job, struct node *node);

/* Sorts a node in the input of up to SORT_CPU_SHORT items, unless it proves disorderly or memory runs out, and says
 * whether it did. */
bool cprim_sort_short(const struct sort_job *job, struct node node);

/* Gives up on words that drop more often and are not mere strays. `spare` has room for `count`. */
bool cprim_sort_words(i64 *first, i64 count, i64 most_drops, i64 *spare);

/* Sorts a node of narrow integers on one thread if it suits that, and says whether it did. */
bool cprim_sort_narrow(const struct sort_job *job, struct node node);

#endif
