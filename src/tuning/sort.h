/* The policies of the sort. A call takes the first row that suits it and that fits the GPU's shared memory. */
#ifndef CPRIM_TUNING_SORT_H
#define CPRIM_TUNING_SORT_H

#include "tuning/form.h"

/* A tile has threads x items. Those of tiles.c need an odd number of items, and those of partition.c 256 threads. */
struct sort_shape {
    u32 threads, min_blocks, items;
};

/* The calls that a row takes. */
enum sort_calls {
    FOR_ALL,
    FOR_KEYS,  /* without values or indices */
    FOR_ROWS,  /* without offsets, whose segments need large tiles more than they need many */
    FOR_WHOLE, /* without rows or segments */
    FOR_LONG   /* with at most FEW_ROWS rows, as shorter ones need one level even with a smaller tile; and not lone
                * keys of 16 bits, whose second level is quicker than a tile */
};
enum { FEW_ROWS = 3 };

struct sort_policy {
    i64 max_count;
    struct sort_shape tile;
    struct sort_shape partition; /* without one, the row takes only rows or inputs that fit its tile */
    struct sort_shape segments;  /* a tile for the short ones among segments, no larger than the other */
    u32 fill_percent;            /* of a tile, up to which neighbouring buckets share a leaf */
    u32 max_thread_bytes;        /* of keys and value words in partition.c, which wide items must keep to */
    u32 ahead_buckets;           /* at least so many for each leaf are counted ahead, or none; see ahead.h */
    bool holds_back;             /* items that fill no sector; see scatter.h */
    enum sort_calls calls;
};

struct sort_tuning {
    const struct sort_policy *narrow, *wide; /* for keys of up to 32 bits, and of 64; they end with a row of zeros */
    u32 chunk_bytes;                         /* a longer node is shared among blocks */
    u32 solo_tiles;                          /* one block takes a node of up to so many tiles among many similar ones */
    u32 filled_solo_tiles;                   /* the same for lone keys of up to 16 bits, whose other tasks end sooner */
    u32 lone_phases;   /* so many first phases have a launch each, and need no tickets; at least 1 */
    u32 span_waves;    /* segments are dealt to so many times the resident blocks */
    u32 short_average; /* segments that are no longer on average take the next shape, if it is smaller */
    struct sort_shape short_segments;
    struct sort_shape networks; /* of short.c */
    u32 network_waves;          /* it launches so many times the resident blocks */
    u32 max_own_keys;           /* few.c takes the input if a block on each multiprocessor has at most so many */
    u32 search_threads;
    u32 max_few_segments; /* between offsets, all of which each block reads */
    u32 max_tiny;         /* segments of so many items in all take tiny.c instead */
    struct sort_shape tiny;
    u32 least_widened;          /* from so many on, 64-bit indices are made narrow also where the keys are wanted */
    struct sort_shape widening; /* of widen.c */
    i64 max_narrow_offset;      /* longer inputs take 64-bit offsets */
};

/* clang-format off */
#define ALL_COUNTS (1LL << 62)

static const struct parameter sort_policy_parameters[] = {
    FIXED(sort_policy, max_count),
    TUNED(sort_policy, tile.threads, 128, 256, 512, 1024),
    TUNED(sort_policy, tile.min_blocks, 1, 2, 3, 4, 6, 8),
    TUNED(sort_policy, tile.items, 5, 7, 9, 11, 13, 15, 17, 19, 21),
    TUNED(sort_policy, partition.threads, 256, 512, 1024),
    TUNED(sort_policy, partition.min_blocks, 1, 2, 3, 4, 6, 8),
    TUNED(sort_policy, partition.items, 4, 6, 8, 12, 16, 20, 24),
    TUNED(sort_policy, segments.threads, 128, 256, 512, 1024),
    TUNED(sort_policy, segments.min_blocks, 1, 2, 3, 4, 6, 8),
    TUNED(sort_policy, segments.items, 5, 7, 9, 11, 13, 15, 17, 19, 21),
    TUNED(sort_policy, fill_percent, 25, 50, 75, 90, 100),
    TUNED(sort_policy, max_thread_bytes, 64, 96, 112, 128, 192, 256),
    {},
};

static const struct parameter sort_parameters[] = {
    TABLE(sort_tuning, narrow, sort_policy_parameters),
    TABLE(sort_tuning, wide, sort_policy_parameters),
    TUNED(sort_tuning, chunk_bytes, 320 << 10, 480 << 10, 640 << 10, 960 << 10, 1280 << 10),
    TUNED(sort_tuning, solo_tiles, 0, 4, 8, 12, 16),
    TUNED(sort_tuning, span_waves, 1, 2, 3, 4),
    TUNED(sort_tuning, network_waves, 1, 2, 4, 8, 16),
    {},
};

static const struct sort_policy sort_narrow_sm90[] = {
    /* max count   tile             partition        segments     fill bytes ahead  holds  calls */
    {   1 << 18,  { 256, 4,  5},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {   1 << 19,  { 512, 2,  9},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 128, 8, 17},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 256, 4, 17},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 512, 2, 17},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  {1024, 1, 17},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {   1 << 18,  { 512, 2,  5},  { 512, 1,  4},  { 256, 4,  5},   50,  256,    0, false, FOR_ROWS},
    {    600000,  { 512, 2,  7},  { 512, 1,  8},  { 256, 4,  9},   90,  192,    0, false, FOR_ROWS},
    {   1300000,  { 512, 2, 13},  { 512, 1, 16},  { 256, 4, 17},   90,  192,    0, false, FOR_ROWS},
    {   1600000,  { 512, 2, 17},  { 512, 1, 16},  { 256, 4, 17},   90,  192,    0, false, FOR_ALL},
    {   1 << 21,  {1024, 1, 17},  { 512, 1, 16},  { 256, 4, 17},  100,  192,    0, false, FOR_LONG},
    {   4300000,  {1024, 1, 17},  { 256, 2, 16},  { 256, 4, 17},  100,   96,    0,  true, FOR_LONG},
    {  12000000,  { 256, 4, 17},  { 512, 2, 16},  { 256, 4, 17},  100,   96,    0,  true, FOR_ALL},
    {   1 << 26,  { 256, 4, 17},  { 512, 2, 16},  { 256, 4, 17},  100,   96,    2,  true, FOR_KEYS},
    {  36000000,  { 128, 8, 17},  {1024, 1, 16},  { 128, 8, 17},  100,   96,    2,  true, FOR_WHOLE},
    {   1 << 26,  { 256, 4, 17},  {1024, 1, 16},  { 256, 4, 17},  100,   96,    2,  true, FOR_ALL},
    { 540000000,  { 512, 2, 17},  {1024, 1, 16},  { 256, 4, 17},  100,   96,    2,  true, FOR_KEYS},
    { 360000000,  { 512, 2, 17},  {1024, 1, 16},  { 256, 4, 17},  100,   96,    2,  true, FOR_ALL},
    {ALL_COUNTS,  {1024, 1, 17},  {1024, 1, 16},  { 256, 4, 17},  100,   96,    0,  true, FOR_ALL},
    {0},
};

static const struct sort_policy sort_wide_sm90[] = {
    {   1 << 18,  { 256, 4,  5},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 512, 2,  9},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  {1024, 1,  9},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {   1 << 18,  { 512, 2,  5},  { 256, 1,  4},  { 256, 4,  5},   50,  256,    0, false, FOR_ROWS},
    {   1 << 21,  {1024, 1,  9},  { 512, 1, 16},  { 256, 4,  9},  100,  192,    0, false, FOR_ALL},
    {  12000000,  { 512, 2,  9},  { 512, 2, 12},  { 256, 4,  9},  100,  112,    0,  true, FOR_ALL},
    {ALL_COUNTS,  { 512, 2,  9},  { 256, 2, 12},  { 256, 4,  9},  100,  112,    2,  true, FOR_ALL},
    {0},
};

static const struct sort_policy sort_narrow_sm80[] = {
    /* max count   tile             partition        segments     fill bytes ahead  holds  calls */
    {   1 << 18,  { 256, 4,  5},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 256, 4, 17},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 512, 2, 17},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {   1 << 18,  { 512, 2,  5},  { 512, 1,  4},  { 256, 4,  5},   50,  256,    0, false, FOR_ROWS},
    {   1 << 21,  { 512, 2, 17},  { 512, 1, 16},  { 256, 4, 17},   90,  192,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 512, 2, 17},  { 512, 2, 16},  { 256, 4, 17},  100,   96,    0,  true, FOR_ALL},
    {0},
};

static const struct sort_policy sort_wide_sm80[] = {
    {   1 << 18,  { 256, 4,  5},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 512, 2,  9},  {   0, 0,  0},  {   0, 0,  0},    0,    0,    0, false, FOR_ALL},
    {   1 << 18,  { 512, 2,  5},  { 512, 1,  4},  { 256, 4,  5},   50,  256,    0, false, FOR_ROWS},
    {   1 << 21,  {1024, 1,  9},  { 512, 1, 16},  { 256, 4,  9},  100,  192,    0, false, FOR_ALL},
    {ALL_COUNTS,  { 512, 2,  9},  { 512, 2, 12},  { 256, 4,  9},  100,  112,    0,  true, FOR_ALL},
    {0},
};

/* Within 64 KiB of shared memory. */
static const struct sort_policy sort_rows_portable[] = {
    {ALL_COUNTS,  { 512, 2,  9},  { 256, 1, 16},  { 256, 4,  9},  100,  128,    0,  true, FOR_ALL},
    {0},
};

static const struct sort_tuning sort_sm90 = {
    .narrow = sort_narrow_sm90, .wide = sort_wide_sm90, .chunk_bytes = 640 << 10, .solo_tiles = 8,
    .lone_phases = 2, .span_waves = 2, .short_average = 512, .short_segments = {128, 5, 17},
    .networks = {128, 12, 1}, .network_waves = 8, .max_own_keys = 128, .search_threads = 1024, .widening = {256, 8, 8},
    .max_few_segments = 1 << 13, .max_tiny = 1280, .tiny = {256, 4, 1}, .least_widened = 1 << 20,
    .filled_solo_tiles = 2, .max_narrow_offset = 0xffff0000};
static const struct sort_tuning sort_sm80 = {
    .narrow = sort_narrow_sm80, .wide = sort_wide_sm80, .chunk_bytes = 640 << 10, .solo_tiles = 8,
    .lone_phases = 2, .span_waves = 2, .short_average = 512, .short_segments = {128, 5, 17},
    .networks = {128, 8, 1}, .network_waves = 8, .max_own_keys = 128, .search_threads = 1024, .widening = {256, 8, 8},
    .max_few_segments = 1 << 13, .max_tiny = 1280, .tiny = {256, 4, 1}, .least_widened = 1 << 20,
    .filled_solo_tiles = 2, .max_narrow_offset = 0xffff0000};
static const struct sort_tuning sort_portable = {
    .narrow = sort_rows_portable, .wide = sort_rows_portable, .chunk_bytes = 640 << 10, .solo_tiles = 8,
    .lone_phases = 2, .span_waves = 2, .short_average = 512, .short_segments = {128, 5, 17},
    .networks = {128, 8, 1}, .network_waves = 8, .max_own_keys = 128, .search_threads = 1024, .widening = {256, 8, 8},
    .max_few_segments = 1 << 13, .max_tiny = 1280, .tiny = {256, 4, 1}, .least_widened = 1 << 20,
    .filled_solo_tiles = 2, .max_narrow_offset = 0xffff0000};

static const struct tuned_gpu sort_tunings[] = {
    {        90, &sort_sm90,     "H100 80GB HBM3"},
    {        80, &sort_sm80,     nullptr},
    {OTHER_GPUS, &sort_portable, nullptr},
};
/* clang-format on */

/* The CPU's crossovers, in items. */
enum {
    SORT_CPU_INSERTION = 24,      /* buckets of up to so many are sorted by insertion */
    SORT_CPU_PLACED = 64,         /* any other stretch of up to so many by counting the keys before each */
    SORT_CPU_PLACED_FLOATS = 128, /* which for floats, whose leading bits are uneven, pays for longer */
    SORT_CPU_PLACED_ROWS = 44,    /* rows of up to so many are sorted that way without a look for runs */
    SORT_CPU_ROW_BLOCK = 1024,    /* short rows of so many in all are copied at once if each is in order */
    SORT_CPU_COMMON_SAMPLES = 11, /* a key is common if so many of 16 samples equal it */
    SORT_CPU_DIGIT_BITS = 10,     /* at most */
    SORT_CPU_TWO_PASSES = 256,    /* from so many on, keys that differ in at most 16 bits are sorted low byte first */
    SORT_CPU_BYTES = 28,          /* from so many for each byte on, narrow integers are sorted by their bytes */
    SORT_CPU_BYTES_PARTS = 4,     /* on one thread, unless more than so many could share the work */
    SORT_CPU_FILLS = 2048,        /* from so many on, lone bytes are written from their counts */
    SORT_CPU_FILLS_16 = 1 << 18,  /* or lone keys of two bytes */
    SORT_CPU_RUNS = 64,           /* an input of up to so many sorted runs is merged */
    SORT_CPU_MERGE_ITEMS = 400,   /* if it has so many items */
    SORT_CPU_LONG_RUN = 700,      /* and is too long for words, or has but two runs, or so many items for each */
    SORT_CPU_SHORT = 1 << 14,     /* up to so many that seem largely in order are sorted as words, */
    SORT_CPU_SHORT_NARROW = 48,   /* or so many keys of up to 16 bits */
    SORT_CPU_LOPSIDED = 4,        /* a merge of words moves several at once if one input is so many times longer */
    SORT_CPU_DROP_SPACING = 7,    /* words that drop more often than once in so many are smoothed, */
    SORT_CPU_NEAR_SPACING = 24,   /* or in so many if they seem near their places; others are strays */
    SORT_CPU_STRAYS_PER_DROP = 5, /* so many words may be taken out for each that is less than the one before */
    SORT_CPU_MOST_DROPS = 128,    /* words that still drop more often than so many times are left to partitions */
    SORT_CPU_RUN_ITEMS = 32,      /* a shorter run does not count */
    SORT_CPU_NEAR = 12,           /* items that are no further from their places are sorted by insertion */
    SORT_CPU_TASK = 1 << 14,      /* about so many are worth a task */
    SORT_CPU_MAX_PARTS = 64       /* of one pass */
};

#endif
