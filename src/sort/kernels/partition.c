/* Splits what is too long for a tile, by up to 256 ways at each level, until only leaves are left.
 *
 * A level has two phases: blocks count the digits in their chunks, and then scatter them. Keys that cannot move with
 * their values follow in a third. A node of one chunk, a solo, takes all these steps in one task. How many levels there
 * are depends on the keys, so one launch runs as many phases as it takes. There a block takes its tasks by ticket, and
 * waits only for tasks that running blocks have taken. */
#include "sort/kernels/ahead.h"
#include "sort/kernels/fill.h"
#include "sort/kernels/tasks.h"

#define BUCKETS_PER_LEAF 6 /* more would only make the runs that a short node writes shorter */
#define TALLY_LOADS 8
#define ALIKE_SHARE 224 /* if no bucket has more than 1 / 224 of the node, they are about equal */
#define SIMILAR_SHARE 160
#define HURRIED_PER_NODE 6 /* tasks, as a guess */
#define FIT_WORDS (sizeof(struct fit) / sizeof(u32))
static_assert(sizeof(struct split) <= sizeof((struct tally *)0)->split, "a tally holds its split");
static_assert(sizeof(struct fit) <= sizeof((struct tally *)0)->fit, "and its fit");
static_assert(sizeof(struct partition_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

enum step { COUNTING, SCATTERING, FOLLOWING };

/* What is known of a node once its digits are counted. The counts are for the digit that is this thread's number. */
struct census {
    struct split split;
    struct key_range keys;
    offset_t total, earlier; /* in all chunks, and in those before this block's */
    bool counted_ahead;
};

FN u32 buffer_after(const struct sort_params *params, u32 level) {
    return (params->first_buffer + level) % (KEY_MOVES == KEYS_AFTER_VALUES ? 3 : 2);
}

FN struct portion chunk_of(const struct sort_params *params, u32 level, const struct task *task) {
    const u32 tiles = (u32)divide_up(task->count, TILE);
    const i64 items = (i64)((tiles + task->chunks - 1) / task->chunks) * TILE,
              begin = task->begin + task->chunk * items;
    const struct portion chunk = {params->buffers[level ? buffer_after(params, level - 1) : (u32)INPUT_BUFFER], begin,
                                  min_i64(begin + items, task->begin + task->count),
                                  params->offsets.data ? 0 : task->begin};
    return chunk;
}

/* Where buckets are few for each leaf, and will be `even`, so many are made that a whole number nearly fills one. */
FN u32 ways_for(const struct sort_params *params, i64 count, bool even) {
    const u32 items = (u32)min_i64(count, 1 << 24), leaves = items / (params->leaf_capacity * FULL_LEAF / 100) + 1;
    const u32 enough = max_u32(items * BUCKETS_PER_LEAF / params->leaf_capacity, WARP);
    if (enough < DIGITS || !even || leaves > DIGITS) return min_u32(enough, DIGITS);
    return leaves > DIGITS / 2 ? min_u32(leaves + leaves / 8, DIGITS)
                               : DIGITS / leaves * leaves; /* none may overflow */
}

FN struct census count_chunk(struct team *team, struct partition_shared *shared, const struct sort_params *params,
                             u32 level, const struct task *task) {
    const struct portion chunk = chunk_of(params, level, task);
    u32 *const counts = shared->census.counts;
    const struct key_range range = {(bits_t)task->low, (bits_t)task->high};
    struct key_range keys = no_keys();
    const bool may_guess = level < SAMPLED_LEVELS(ITEM_BYTES);
    const u32 ways = may_guess ? ways_for(params, task->count, false) : DIGITS;
    struct split split = {range, 0, 0, false, false, 0, 0, 0, 0};
    if (thread_index() < DIGITS) counts[thread_index()] = 0;
    if (AHEAD && task->counted && task->chunks == 1) {
        prefetch_tile(&chunk, chunk.begin);
        split = second_split(params, task->digit);
        block_sync();
        add_counted_ahead(counts, params, task->digit);
        block_sync();
        const struct census census = {split, range, thread_index() < DIGITS ? counts[thread_index()] : 0, 0, false};
        return census;
    }
    if (task->uneven && may_guess && range.high - range.low >= DIGITS) {
        prefetch_tile(&chunk, last_tile(&chunk));
        split = sampled_split(team, &shared->census.sample, &shared->fit, params,
                              (const item_t *)chunk.source.keys + task->begin, task->count, range, level > 0, ways);
    } else {
        block_sync();
    }
    if (!split.fitted)
        split = split_of(split.range, false, split.range.low, split.knee,
                         may_guess ? ways_for(params, task->count, level > 0) : DIGITS);

    const bool tries_ahead = AHEAD && level == 0 && !split.fitted;
    const bool ahead = tries_ahead && count_ahead(team, shared, params, &split, &chunk, task->chunk, &keys);
    if (tries_ahead && !ahead) {
        if (thread_index() < DIGITS) counts[thread_index()] = 0;
        block_sync();
    }
    NO_UNROLL
    for (i64 begin = last_tile(&chunk); !ahead && begin >= chunk.begin; begin -= TILE) {
        const struct tile tile = tile_at(&chunk, begin);
        bits_t bits[ITEMS];
        u32 digits[ITEMS];
        load_keys(&tile, bits);
        find_digits(params, &split, &shared->fit, bits, digits);
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) {
            include_key(&keys, item_key(params, bits[item]));
            shared_add(&counts[digits[item]], 1);
        }
        if (tile.count < TILE && thread_index() == 0) /* the first item stood in for the missing ones */
            shared_add(&counts[digits[0]], tile.count - TILE);
    }
    keys = block_key_range(team, keys);
    const struct census census = {split, keys, thread_index() < DIGITS ? counts[thread_index()] : 0, 0, ahead};
    return census;
}

FN void write_tally(const struct partition_shared *shared, struct tally *tally, const struct census *census) {
    if (thread_index() < FIT_WORDS) ((u32 *)tally->fit)[thread_index()] = ((const u32 *)&shared->fit)[thread_index()];
    if (thread_index() < DIGITS) tally->counts[thread_index()] = (u32)census->total;
    if (thread_index() > 0) return;
    tally->counted_ahead = census->counted_ahead;
    tally->least = census->keys.low;
    tally->greatest = census->keys.high;
    *(struct split *)tally->split = census->split;
}

/* Every block of a node adds up all its tallies, which is quicker than waiting for one block to do so. */
FN struct census read_tallies(struct team *team, struct partition_shared *shared, const struct tally *tallies,
                              const struct task *task) {
    const u32 group = thread_index() / (DIGITS / 4), column = thread_index() % (DIGITS / 4);
    const struct split split = *(const struct split *)tallies->split;
    const u32 fit_word = ((const u32 *)tallies->fit)[thread_index() % FIT_WORDS];
    struct key_range keys = no_keys();
    bool counted_ahead = AHEAD;
    NO_UNROLL
    for (u32 chunk = thread_index(); chunk < task->chunks; chunk += THREADS) {
        keys.low = min_key(keys.low, (bits_t)tallies[chunk].least);
        keys.high = max_key(keys.high, (bits_t)tallies[chunk].greatest);
        counted_ahead &= AHEAD && tallies[chunk].counted_ahead;
    }
    offset_t total[4] = {}, earlier[4] = {};
    NO_UNROLL
    for (u32 first = group; first < task->chunks; first += TALLY_LOADS * TALLY_GROUPS) {
        struct vector counts[TALLY_LOADS] = {{{0}}};
        UNROLL
        for (u32 load = 0; load < TALLY_LOADS; load++)
            if (first + load * TALLY_GROUPS < task->chunks)
                counts[load] = ((const struct vector *)tallies[first + load * TALLY_GROUPS].counts)[column];
        UNROLL
        for (u32 at = 0; at < 4 * TALLY_LOADS; at++) {
            total[at % 4] += counts[at / 4].word[at % 4];
            if (first + at / 4 * TALLY_GROUPS < task->chunk) earlier[at % 4] += counts[at / 4].word[at % 4];
        }
    }
    UNROLL
    for (u32 at = 0; at < 4; at++) {
        shared->sums[0][group][4 * column + at] = total[at];
        shared->sums[1][group][4 * column + at] = earlier[at];
    }
    if (thread_index() < FIT_WORDS) ((u32 *)&shared->fit)[thread_index()] = fit_word;
    struct census census = {split, block_key_range(team, keys), 0, 0, AHEAD && !block_sync_any(!counted_ahead)};
    UNROLL
    for (u32 other = 0; other < TALLY_GROUPS && thread_index() < DIGITS; other++) {
        census.total += shared->sums[0][other][thread_index()];
        census.earlier += shared->sums[1][other][thread_index()];
    }
    return census;
}

FN offset_t bucket_start(struct team *team, offset_t count) {
    u32 unused = 0;
    if (!WIDE) return team_exclusive_sum(team, (u32)count, &unused);
    const offset_t high = team_exclusive_sum(team, (u32)(count >> 16), &unused);
    return (high << 16) + team_exclusive_sum(team, (u32)count & 0xffff, &unused);
}

/* Neighbouring buckets share a leaf for as long as they fit. Returns the end of those that this thread's bucket leads,
 * or 0 if it follows another. Each thread finds that out by leaps of 128, 64, 32... leaves from the first bucket. */
FN u32 pack_buckets(struct partition_shared *shared, u32 fill) {
    const offset_t *const starts = shared->offsets;
    const u32 digit = min_u32(thread_index(), DIGITS);
    u32 end = min_u32(digit + 1, DIGITS), leader = 0;
    UNROLL
    for (u32 step = DIGITS / 2; step > 0; step /= 2)
        if (end + step <= DIGITS && starts[end + step] - starts[digit] <= fill) end += step;
    NO_UNROLL
    for (u32 bit = 0, leap = end; bit < DIGIT_BITS; bit++) {
        if (thread_index() < DIGITS) shared->leaps[bit][digit] = (u16)leap;
        block_sync();
        if (leap < DIGITS) leap = shared->leaps[bit][leap];
    }
    UNROLL
    for (u32 bit = DIGIT_BITS; bit-- > 0;)
        if (shared->leaps[bit][leader] <= digit && digit < DIGITS) leader = shared->leaps[bit][leader];
    block_sync();
    return leader == digit ? end : 0;
}

/* How the buckets of a node compare, and whether few or nearly all are too long for a leaf. */
struct siblings {
    bool alike, similar, few_nodes, many_nodes;
};

FN struct siblings compare_buckets(struct team *team, const struct sort_params *params, offset_t count, offset_t own) {
    const u32 over = block_sum(team, (u32)(own > count / ALIKE_SHARE) | (u32)(own > count / SIMILAR_SHARE) << 10 |
                                         (u32)(own > params->leaf_capacity) << 20);
    const struct siblings siblings = {over % (1 << 10) == 0, (over >> 10) % (1 << 10) == 0,
                                      (over >> 20) * HURRIED_PER_NODE <= params->lists.max_hurried_tasks,
                                      count / DIGITS > params->leaf_capacity};
    return siblings;
}

/* Where nodes are few, all blocks wait for them. Those get a block for each tile, and one that only lists the buckets.
 * Returns how many that makes, or 0. */
FN u32 hurried_chunks(const struct sort_lists *lists, u32 level, i64 count) {
    const u32 most = lists->max_hurried_tasks, chunks = (u32)min_i64(divide_up(count, TILE), most) + 1;
    if (chunks > most) return 0;
    return global_fetch_add(&lists->progress->hurried_tasks[level], chunks) + chunks <= most ? chunks : 0;
}

/* For a bucket that becomes a node of this level. One block takes it in one phase if it is among many of its length, or
 * will only be counted and filled. */
FN u32 bucket_chunks(const struct sort_lists *lists, u32 level, i64 count, struct key_range keys,
                     struct siblings siblings) {
    if (are_all_bare(keys) && keys.high - keys.low < DIGITS && count <= lists->solo_items) return 1;
    if (siblings.alike && !siblings.few_nodes && count <= lists->even_items) return 1;
    if (siblings.similar && siblings.many_nodes && count <= lists->solo_items) return 1;
    const bool hurries = level > 1 || siblings.few_nodes || lists->chunk_items <= TILE;
    const u32 chunks = hurries ? hurried_chunks(lists, level, count) : 0;
    return chunks ? chunks : chunks_for(lists, count);
}

/* Lists what is left to do for the buckets from this thread's to `end`. */
FN void list_buckets(const struct partition_shared *shared, const struct sort_params *params, u32 level,
                     const struct task *task, const struct census *census, u32 end, struct siblings siblings) {
    const struct sort_lists *const lists = &params->lists;
    const offset_t *const starts = shared->offsets;
    const u32 digit = thread_index(), buffer = buffer_after(params, level);
    if (separates(&census->split, census->keys)) { /* then the threads share the whole node */
        const i64 share = divide_up(task->count, (i64)DIGITS * params->leaf_capacity) * params->leaf_capacity;
        add_sorted(params, task->begin + digit * share, task->begin + min_i64((digit + 1) * share, task->count),
                   buffer);
        return;
    }
    if (!end || starts[end] == starts[digit]) return;

    const i64 begin = task->begin + (i64)starts[digit], count = (i64)(starts[end] - starts[digit]);
    if (count <= params->leaf_capacity) {
        add_leaf(lists, begin, count, buffer);
        return;
    }
    const struct key_range range = keys_with_digit(&census->split, &shared->fit, census->keys, digit);
    if (range.low == range.high) {
        add_sorted(params, begin, begin + count, buffer);
        return;
    }
    const u32 chunks = bucket_chunks(lists, level + 1, count, range, siblings);
    struct task node = node_of(begin, count, range, chunks, !siblings.alike || spans_octaves(range));
    node.counted = census->counted_ahead && siblings.alike;
    node.digit = (u8)digit;
    add_node(lists, level + 1, node);
}

/* For the positions of this chunk, whose indices have been scattered. */
FN void fetch_keys(const struct sort_params *params, const struct portion *chunk, struct columns buffer) {
    const i64 origin = params->offsets.data ? 0 : chunk->begin - chunk->begin % params->row_items;
    const item_t *const input = (const item_t *)params->buffers[INPUT_BUFFER].keys + origin;
    NO_UNROLL
    for (i64 begin = chunk->begin; begin < chunk->end; begin += TILE) {
        const struct tile tile = {buffer, begin, tile_at(chunk, begin).count, 0, 0};
        word_t indices[ITEMS];
        item_t keys[ITEMS];
        load_words(&tile, 0, indices);
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) keys[item] = input[indices[item]];
        UNROLL
        for (u32 item = 0; item < ITEMS; item++)
            if (holds_item(item, tile.count)) ((item_t *)buffer.keys + begin)[tile_position(item)] = keys[item];
    }
}

FN void scatter_chunk(struct team *team, struct partition_shared *shared, const struct sort_params *params, u32 level,
                      enum step step, const struct task *task, const struct census *census) {
    const struct portion chunk = chunk_of(params, level, task);
    const struct columns buffer = params->buffers[buffer_after(params, level)];
    const bool apart = KEY_MOVES != KEYS_WITH_VALUES && level > 0;
    const bool keys_follow = apart && census->keys.low != census->keys.high && !separates(&census->split, census->keys);
    if (step == FOLLOWING && !keys_follow) return;
    if (census->keys.low == census->keys.high) {
        if (level == 0 || buffer_after(params, level - 1) != OUTPUT_BUFFER)
            copy_items(params, chunk.source, chunk.begin, chunk.end, chunk.origin);
        return;
    }
    const offset_t start = bucket_start(team, census->total);
    const bool fills = are_all_bare(census->keys) && separates(&census->split, census->keys);
    const bool lists = step == SCATTERING && task->chunk == task->chunks - 1; /* which is the shortest */
    if ((fills || lists) && thread_index() < DIGITS) shared->offsets[thread_index()] = start;
    if ((fills || lists) && thread_index() == 0) shared->offsets[DIGITS] = (offset_t)task->count;
    if (fills) {
        fill_keys(shared, params, &census->split, census->keys, &chunk, task->begin);
        return;
    }
    if (lists) {
        if (AHEAD && level == 0 && thread_index() == 0) *(struct split *)params->lists.first_split = census->split;
        const struct siblings siblings = compare_buckets(team, params, (offset_t)task->count, census->total);
        const u32 end = pack_buckets(shared, params->leaf_fill);
        if (thread_index() < DIGITS) list_buckets(shared, params, level, task, census, end, siblings);
    }

    const struct columns columns = {pinned((item_t *)buffer.keys + task->begin),
                                    pinned((word_t *)buffer.values + task->begin * VALUE_WORDS)};
    NO_UNROLL
    for (;; step = FOLLOWING) {
        const struct destination to = {columns, !apart || step == FOLLOWING, VALUE_WORDS && step == SCATTERING};
        if (KEY_MOVES == KEYS_BY_INDEX && step == FOLLOWING)
            fetch_keys(params, &chunk, buffer);
        else
            scatter_items(team, shared, params, &census->split, &chunk, to, start + census->earlier);
        if (step == FOLLOWING || !keys_follow || task->chunks > 1) return;
        block_sync();
    }
}

/* Rows need no list at level 0. Elsewhere the tasks of one block alone are numbered after the others. */
FN struct task task_at(const struct sort_params *params, u32 level, u32 number, u32 chunk_tasks) {
    if (level > 0 || params->offsets.data)
        return params->lists
            .tasks[level % 2][number < chunk_tasks ? number : params->lists.max_chunk_tasks + number - chunk_tasks];
    struct task task = node_of(number / params->row_chunks * params->row_items, params->row_items, all_keys(params),
                               params->row_chunks, true);
    task.chunk = number % params->row_chunks;
    return task;
}

FN void run_task(struct team *team, struct partition_shared *shared, const struct sort_params *params, u32 level,
                 enum step step, u32 number, u32 chunk_tasks) {
    const bool counting = step == COUNTING;
    const struct task task = task_at(params, level, number, chunk_tasks);
    struct census census = {{{0, 0}, 0, 0, false, false, 0, 0, 0, 0}, {0, 0}, 0, 0, false};
    if (task.low < task.high)
        census = counting || task.chunks == 1
                     ? count_chunk(team, shared, params, level, &task)
                     : read_tallies(team, shared, params->lists.tallies + (number - task.chunk), &task);
    if (counting)
        write_tally(shared, &params->lists.tallies[number], &census);
    else
        scatter_chunk(team, shared, params, level, KEY_MOVES == KEYS_WITH_VALUES ? SCATTERING : step, &task, &census);
}

FN u32 next_ticket(struct partition_shared *shared, u32 *tickets) {
    if (thread_index() == 0) shared->ticket = take_ticket(tickets);
    block_sync();
    return shared->ticket;
}

/* Another thread than the one that takes the next ticket does this, so that the two delays overlap. */
FN void report_task(u32 *finished) {
    if (thread_index() != WARP) return;
    global_fence();
    global_fetch_add(finished, 1);
}

FN void await_phase(const u32 *finished, u32 tasks) {
    while (thread_index() == 0 && load_acquire(finished) < tasks) wait_for_other_blocks();
    block_sync();
}

KERNEL(sort_partition, struct sort_params) {
    struct partition_shared *const shared = (struct partition_shared *)shared_memory(0);
    struct team team = {&shared->team, 0};
    struct sort_progress *const progress = params.lists.progress;
    const bool one_phase = params.first_phase == params.last_phase, has_rows = !params.offsets.data;
    let_next_launch_start();
    await_previous_launch();
    if (!has_rows && progress->disordered) return;
    if (has_rows && params.first_phase == 0 && block_index() == 0 && thread_index() < sizeof *progress / sizeof(u32))
        ((u32 *)progress)[thread_index()] = 0;

    NO_UNROLL
    for (u32 phase = params.first_phase; phase <= params.last_phase; phase++) {
        const u32 level = phase / LEVEL_PHASES(KEY_MOVES), row_tasks = (u32)params.segments * params.row_chunks;
        const enum step step = (enum step)(phase % LEVEL_PHASES(KEY_MOVES));
        const bool listed = level > 0 || !has_rows;
        const u32 chunk_tasks = listed ? progress->chunk_tasks[level] : params.row_chunks > 1 ? row_tasks : 0;
        const u32 all_tasks = listed ? chunk_tasks + progress->solo_tasks[level] : row_tasks;
        /* Solos start beside the counting, and are awaited with the scattering. Rows must wait for clear progress. */
        const u32 tasks = step == (listed ? COUNTING : SCATTERING) ? all_tasks : chunk_tasks;
        const u32 awaited = step == SCATTERING ? all_tasks : chunk_tasks;
        if (all_tasks == 0) return;
        if (step == FOLLOWING && level == 0) continue;
        u32 *const finished = &progress->finished[phase - step];
        NO_UNROLL
        for (u32 own = 0; tasks > 0; own++) {
            const u32 number =
                one_phase ? block_index() + own * block_count() : next_ticket(shared, &progress->tickets[phase]);
            if (number >= tasks) break;
            const enum step done = number < chunk_tasks ? step : SCATTERING;
            run_task(&team, shared, &params, level, done, number, chunk_tasks);
            block_sync();
            if (!one_phase || listed) report_task(finished + done);
        }
        if (!one_phase && awaited) await_phase(finished + step, awaited);
    }
}
