/* Reductions, scans and runs on the CPU. Floating results depend on these, and not on the number of threads. */
#ifndef CPRIM_TUNING_FOLD_CPU_H
#define CPRIM_TUNING_FOLD_CPU_H

enum {
    FOLD_LANE_BYTES = 128,       /* of independent accumulators: enough to hide the latency of an addition */
    FOLD_VECTOR_ITEMS = 32,      /* of one byte: more are worth a vector loop, even if they fill no such lanes */
    FOLD_LINE_BYTES = 64,        /* of the cache */
    FOLD_LEAF_BYTES = 16384,     /* longer stretches are halved, which keeps rounding errors and searches small */
    FIND_BYTES = 512,            /* that a search tests at once */
    FIND_LAST_BYTES = 64,        /* and then among those */
    FOLD_CHUNK_ITEMS = 1 << 15,  /* which a lone thread reads twice from its own cache */
    FOLD_MAX_CHUNKS = 256,       /* that threads share out at once */
    FOLD_PARTS_PER_THREAD = 8,   /* of a long reduction, so that any number of threads get even shares */
    FOLD_CHUNKS_PER_THREAD = 2,  /* fewer are not worth waking it */
    FOLD_PLAIN_BYTES = 8,        /* count as one item there, if a built-in operator reduces them as they are */
    GATHER_VECTOR_BYTES = 16,    /* on each side of a square that is transposed in registers */
    GATHER_FAR_BYTES = 4096,     /* between columns: the processor fetches nothing ahead across pages, so we do */
    GATHER_AHEAD_ITEMS = 256,    /* so far ahead, items that are summed at a stride are fetched, */
    GATHER_FETCH_ITEMS = 4,      /* one in so many */
    GATHER_STRIP_ITEMS = 16,     /* of each row in turn, where a transposition has no squares */
    GATHER_COLUMN_BYTES = 256,   /* of each column that are worth transposing at once */
    GATHER_BYTES = 1 << 20,      /* the most that a thread transposes at once; other strided items go leaf by leaf */
    FOLD_LEAF_ROWS = 2,          /* a leaf may hold so many rows that are summed side by side: each costs a pass, */
    FOLD_CACHED_BYTES = 1 << 23, /* and so they must lie in a matrix of at most so many */
    FOLD_MIN_STRIP_ROWS = 256,   /* of a transposed matrix that a thread sums side by side: fewer slow memory down */
    FOLD_MAX_STRIP_ROWS = 4096,  /* and the lanes of more would not stay in the cache */
    RUNS_BLOCK_ITEMS = 512,      /* that are passed over at once if they have the same bits */
    RUNS_LISTED_MARKS = 8,       /* at a time, of a word of them */
    FOLD_BATCH = 256,            /* the most segments or runs that are reduced in one call */
    FOLD_SEGMENT_BATCHES = 16    /* for each thread, so that uneven segments even out */
};

#endif
