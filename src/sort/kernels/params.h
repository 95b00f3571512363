/* What the host and the sorting kernels share. */
#ifndef CPRIM_SORT_KERNELS_PARAMS_H
#define CPRIM_SORT_KERNELS_PARAMS_H

#include "simt/base.h"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define SHORT 16 /* the most keys in a segment for short.c, whose warps each have a stage with room to align them */
#define SHORT_STAGE_BYTES(key_bytes) (32 * SHORT * (key_bytes) + 16)
#define FULL_LEAF 95 /* percent, which leaves room for chance */
#define SPLIT_WORDS 8
#define PIECES 32 /* of a split that is fitted to a sample */

/* A sample may mislead, so only the first levels go by one, or take fewer buckets. After those, each level settles a
 * byte of the key. A level counts, and then scatters in one step or two. */
#define SAMPLED_LEVELS(key_bytes) ((key_bytes) > 2 ? 3 : 1)
#define MAX_LEVELS (SAMPLED_LEVELS(8) + 8)
#define LEVEL_PHASES(moves) ((moves) == KEYS_WITH_VALUES ? 2 : 3)
#define MAX_PHASES (3 * MAX_LEVELS)

/* Levels take turns among the first two, or with KEYS_AFTER_VALUES among three. */
enum sort_buffer { SPARE_BUFFER, OUTPUT_BUFFER, THIRD_BUFFER, INPUT_BUFFER, BUFFERS };

/* How keys reach their buckets. A call that wants none back has only one array for them, and no room to move them with
 * their values. So from level 1 on values go first. Keys of the same width then take the array that the values left,
 * and others are read again from the input by their indices. */
enum key_moves { KEYS_WITH_VALUES, KEYS_AFTER_VALUES, KEYS_BY_INDEX };

/* What a block of tiles.c takes at a time. */
enum tile_kind { LONE_ROWS, PACKED_ROWS, SEGMENT_TILES, LEAF_TILES };

/* The input has no values where they are the items' indices. */
struct columns {
    void *keys, *values;
};

/* A node is a stretch that is too long for one tile. A task is one chunk of it, for one block. */
struct __attribute__((aligned(16))) task {
    i64 begin, count; /* of the node */
    u64 low, high;    /* no key of the node lies outside */
    u32 chunk, chunks;
    bool uneven;  /* its keys may be, so a sample is worth taking */
    bool counted; /* by level 0, where it had the next digit; see ahead.h */
    u8 digit;
};

/* What counting finds in a chunk, and how it made digits. */
struct __attribute__((aligned(16))) tally {
    u32 counts[DIGITS];
    u64 least, greatest;
    u64 counted_ahead, split[SPLIT_WORDS], fit[PIECES + PIECES / 2];
};

/* A stretch that fits a tile, and whose items belong nowhere else: its start, its length and its kind. That is the
 * buffer that holds it, and this flag if it only needs copying. */
typedef u64 leaf_t;
#define SORTED_LEAF BUFFERS

/* Zero at the start of a call. */
struct __attribute__((aligned(16))) sort_progress {
    u32 leaves, leaf_tickets;
    u32 groups_left; /* by short.c, at the end, of 32 segments each */
    u32 disordered;  /* offsets that descend let nodes overlap, so none may be split */
    u32 chunk_tasks[MAX_LEVELS], solo_tasks[MAX_LEVELS], hurried_tasks[MAX_LEVELS];
    u32 tickets[MAX_PHASES], finished[MAX_PHASES];
};

/* Neighbouring levels take turns between two lists. Each has the tasks of nodes with several chunks, and after room
 * for max_chunk_tasks of those, the nodes that one block takes alone. */
struct sort_lists {
    struct sort_progress *progress;
    struct task *tasks[2];
    struct tally *tallies;
    leaf_t *leaves;
    u64 *first_split; /* and what level 0 has counted ahead with it, for each chunk */
    u32 *digit_pairs;
    i64 chunk_items, even_items; /* the most for one block of a node, and of one among many that are alike */
    i64 solo_items;              /* and of one among many that are similar */
    u32 max_chunks;              /* in one node */
    u32 max_chunk_tasks, max_solo_tasks, max_hurried_tasks, max_leaves;
};

/* The bits of a key that count. */
struct bit_range {
    u64 mask;
    u32 shift;
};

struct sort_params {
    struct columns buffers[BUFFERS];
    struct sort_lists lists;
    struct int_array offsets;
    struct bit_range bits;
    i64 count, segments, row_items;
    bool wants_keys, tries_short;

    i64 span; /* for one block of tiles.c: rows, or items and segments together */

    u32 leaf_capacity, leaf_fill; /* neighbouring buckets share a leaf up to the latter */
    u32 ahead_words;              /* level 0 counts four digits of level 1 in each; see ahead.h */
    u32 first_buffer;             /* that level 0 writes */
    u32 row_chunks;               /* the blocks for one row, at level 0 or in few.c */
    u32 first_phase, last_phase;  /* of this launch of partition.c */
};

struct widen_params {
    const u32 *narrow;
    i64 *wide;
    i64 count;
};

#endif
