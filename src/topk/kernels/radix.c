/* Top-k for any k. Histograms find the k-th best key digit by digit; then the winners are counted, and written in the
 * order of their positions. A row is read once per digit and twice more. Each warp owns one stretch of it. */
#define TEAM THREADS
#include "simt/team.h"
#include "topk/kernels/variant.h"

#define DIGITS RADIX_DIGITS(ITEM_BYTES)
#define BINS_PER_THREAD (RADIX_BINS / THREADS)

struct radix_shared {
    u32 bins[RADIX_BINS + 1]; /* the last takes the items that are decided, which is quicker than a branch */
    u16 listed[TEAM_WARPS][LOADS * WARP];
    struct team_slots team;
    u64 need;
    u32 digit;
};
static_assert(sizeof(struct radix_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

struct search {
    const struct radix_params *params;
    struct radix_shared *shared;
    struct team team;
    struct topk_row row;
    i64 row_number;
    u32 part;
    i64 start; /* this warp's stretch */
    u32 length;
    bits_t key;  /* the digits found so far */
    u64 need;    /* how many items that start with them win */
    u64 winners; /* k, or fewer where the row has fewer items */
};

struct batch {
    bits_t keys[LOADS];
    u32 present; /* a flag for each */
};

FN const item_t *item_address(const struct search *search, i64 position) {
    return search->row.items + (STRIDED ? position * search->params->problem.item.in : position);
}

FN bool is_present(const struct batch *batch, u32 load) { return batch->present >> load & 1; }

FN struct batch load_batch(const struct search *search, u32 first) {
    const item_t *const items = (const item_t *)pinned(item_address(search, search->start + first + lane_index()));
    const i64 step = WARP * (STRIDED ? search->params->problem.item.in : 1);
    struct batch batch = {{0}, 0};
    if (!HAS_IDS && first + LOADS * WARP <= search->length) {
        batch.present = ~0u;
        UNROLL
        for (u32 load = 0; load < LOADS; load++) batch.keys[load] = READ_ONLY(items + load * step);
    } else {
        UNROLL
        for (u32 load = 0; load < LOADS; load++) {
            const u32 at = first + load * WARP + lane_index();
            if (at >= search->length ||
                (HAS_IDS && id_at(&search->params->problem, &search->row, search->start + at) == -1))
                continue;
            batch.keys[load] = READ_ONLY(items + load * step);
            batch.present |= 1u << load;
        }
    }
    UNROLL
    for (u32 load = 0; load < LOADS; load++) batch.keys[load] = item_key(batch.keys[load]);
    return batch;
}

/* Flags for the items that are present and have at least this key. */
FN u32 reaching(const struct batch *batch, bits_t key) {
    u32 flags = 0;
    UNROLL
    for (u32 load = 0; load < LOADS; load++) flags = add_key_at_least(flags, 1u << load, batch->keys[load], key);
    return flags & batch->present;
}

FN u32 exceeding(const struct batch *batch, bits_t key) { return key == BEST_KEY ? 0 : reaching(batch, key + 1); }

/* Sums of up to 2^52, from two 32-bit ones. */
FN u64 exclusive_sum_64(struct team *team, u64 value, u64 *total) {
    const u32 low_bits = 20;
    u32 low_total = 0, high_total = 0;
    const u32 low = team_exclusive_sum(team, (u32)value & ((1u << low_bits) - 1), &low_total);
    const u32 high = team_exclusive_sum(team, (u32)(value >> low_bits), &high_total);
    *total = ((u64)high_total << low_bits) + low_total;
    return ((u64)high << low_bits) + low;
}

/* Only the first digit may be narrower than the others. */
FN u32 digit_shift(u32 digit) { return (DIGITS - 1 - digit) * RADIX_BITS; }

FN u64 *row_histogram(const struct search *search, u32 digit) {
    return search->params->histograms + (search->row_number * DIGITS + digit) * RADIX_BINS;
}

/* Bin 0 has the best value of the digit. */
FN void count_digit(struct search *search, u32 digit) {
    u32 *const bins = search->shared->bins;
    for (u32 bin = thread_index(); bin < RADIX_BINS; bin += THREADS) bins[bin] = 0;
    block_sync();
    const u32 shift = digit_shift(digit);
    NO_UNROLL
    for (u32 first = 0; first < search->length; first += LOADS * WARP) {
        const struct batch batch = load_batch(search, first);
        UNROLL
        for (u32 load = 0; load < LOADS; load++) {
            const bits_t value = (batch.keys[load] ^ search->key) >> shift;
            const u32 bin = is_present(&batch, load) ? (u32)min_key(value ^ (RADIX_BINS - 1), RADIX_BINS) : RADIX_BINS;
            shared_add(&bins[bin], 1);
        }
    }
    block_sync();
    if (search->params->parts == 1) return;
    for (u32 bin = thread_index(); bin < RADIX_BINS; bin += THREADS)
        if (bins[bin]) global_add(&row_histogram(search, digit)[bin], bins[bin]);
}

FN void choose_digit(struct search *search, u32 digit) {
    struct radix_shared *const shared = search->shared;
    const u32 first = thread_index() * BINS_PER_THREAD;
    u64 counts[BINS_PER_THREAD], own = 0, total = 0;
    UNROLL
    for (u32 at = 0; at < BINS_PER_THREAD; at++) {
        counts[at] = search->params->parts == 1 ? shared->bins[first + at] : row_histogram(search, digit)[first + at];
        own += counts[at];
    }
    u64 before = exclusive_sum_64(&search->team, own, &total);
    if (total < search->need) search->need = search->winners = OUTPUT == TOPK_KTH_ONLY ? 0 : total;
    if (search->winners == 0) return;
    UNROLL
    for (u32 at = 0; at < BINS_PER_THREAD; at++) {
        if (search->need - 1 - before < counts[at]) {
            shared->digit = RADIX_BINS - 1 - (first + at);
            shared->need = search->need - before;
        }
        before += counts[at];
    }
    block_sync();
    search->key |= (bits_t)shared->digit << digit_shift(digit);
    search->need = shared->need;
}

FN struct radix_tally tally_stretch(const struct search *search) {
    u32 better = 0, tied = 0;
    NO_UNROLL
    for (u32 first = 0; first < search->length; first += LOADS * WARP) {
        const struct batch batch = load_batch(search, first);
        const u32 above = exceeding(&batch, search->key);
        better += bit_count(above);
        tied += bit_count(reaching(&batch, search->key) ^ above);
    }
    const struct radix_tally tally = {warp_sum(better), warp_sum(tied)};
    return tally;
}

FN struct radix_tally exclusive_tally(struct team *team, struct radix_tally own, struct radix_tally *total) {
    const struct radix_tally before = {exclusive_sum_64(team, own.better, &total->better),
                                       exclusive_sum_64(team, own.tied, &total->tied)};
    return before;
}

FN struct radix_tally *part_tallies(const struct search *search, u32 part) {
    return search->params->tallies + (search->row_number * search->params->parts + part) * (TEAM_WARPS + 1);
}

/* Returns the tally of the block's earlier warps. Where there are parts, it is stored, and the block's total too. */
FN struct radix_tally count_winners(struct search *search) {
    const struct radix_tally stretch = tally_stretch(search), none = {0, 0};
    struct radix_tally total;
    const struct radix_tally before = exclusive_tally(&search->team, lane_index() == WARP - 1 ? stretch : none, &total);
    if (search->params->parts > 1) {
        if (lane_index() == 0) part_tallies(search, search->part)[team_warp()] = before;
        if (thread_index() == 0) part_tallies(search, search->part)[TEAM_WARPS] = total;
    }
    return before;
}

FN struct radix_tally stored_tally_before(struct search *search) {
    struct radix_tally own = {0, 0}, total;
    for (u32 part = thread_index(); part < search->part; part += THREADS) {
        own.better += part_tallies(search, part)[TEAM_WARPS].better;
        own.tied += part_tallies(search, part)[TEAM_WARPS].tied;
    }
    exclusive_tally(&search->team, own, &total);
    total.better += part_tallies(search, search->part)[team_warp()].better;
    total.tied += part_tallies(search, search->part)[team_warp()].tied;
    return total;
}

FN void list_for_sort(const struct search *search, i64 slot, bits_t key, i64 position) {
    const struct radix_params *const params = search->params;
    const i64 at = search->row_number * params->problem.k + slot;
    ((item_t *)params->keys)[at] = (item_t)key;
    if (params->wide_positions)
        ((i64 *)params->positions)[at] = position;
    else
        ((i32 *)params->positions)[at] = (i32)position;
}

FN void write_winner(const struct search *search, u64 slot, i64 position) {
    const bits_t bits = READ_ONLY(item_address(search, position));
    if (OUTPUT == TOPK_BY_VALUE)
        list_for_sort(search, (i64)slot, item_key(bits), position);
    else
        write_slot(&search->params->problem, &search->row, (i64)slot, bits,
                   index_of(&search->params->problem, &search->row, position));
}

/* Each lane takes the flags of LOADS neighbours, lists its winners, and then the warp writes them side by side. */
FN void write_winners(const struct search *search, struct radix_tally before) {
    u16 *const listed = search->shared->listed[team_warp()];
    u64 slot = OUTPUT == TOPK_KTH_ONLY ? 0 : before.better + (before.tied < search->need ? before.tied : search->need);
    u32 ties_wanted = (u32)clamp_i64((i64)(search->need - before.tied), 0, RADIX_MAX_ITEMS + 1);
    NO_UNROLL
    for (u32 first = 0; first < search->length; first += LOADS * WARP) {
        const struct batch batch = load_batch(search, first);
        u32 wins = exceeding(&batch, search->key);
        const u32 tied = ties_wanted ? reaching(&batch, search->key) ^ wins : 0, ties = warp_sum(bit_count(tied));
        wins = OUTPUT == TOPK_KTH_ONLY ? 0 : flags_of_neighbours(wins, LOADS);
        if (ties) {
            const u32 own = flags_of_neighbours(tied, LOADS),
                      earlier = warp_inclusive_sum(bit_count(own)) - bit_count(own);
            wins |= winning_ties(own, ties_wanted - min_u32(earlier, ties_wanted));
            ties_wanted -= min_u32(ties, ties_wanted);
        }
        const u32 through = warp_inclusive_sum(bit_count(wins)), count = lane_read(through, WARP - 1);
        list_flags(listed + through - bit_count(wins), wins, lane_index() * LOADS);
        warp_sync();
        NO_UNROLL
        for (u32 at = lane_index(); at < count; at += WARP)
            write_winner(search, slot + at, search->start + first + listed[at]);
        warp_sync();
        slot += count;
    }
}

FN void write_unused_slots(const struct search *search) {
    const struct topk_problem *const problem = &search->params->problem;
    const i64 first = used_slots(OUTPUT, (i64)search->winners, search->row.k);
    for (i64 slot = first + (i64)search->part * THREADS + thread_index(); slot < topk_slots(problem);
         slot += (i64)search->params->parts * THREADS) {
        if (OUTPUT == TOPK_BY_VALUE)
            list_for_sort(search, slot, 0, -1);
        else
            write_unused_slot(problem, &search->row, slot, item_order());
    }
}

FN struct search open_search(const struct radix_params *params) {
    struct search search;
    search.params = params;
    search.shared = (struct radix_shared *)shared_memory(0);
    search.team.slots = &search.shared->team;
    search.team.turn = 0;
    search.row_number = params->first_row + block_index() / params->parts;
    search.part = block_index() % params->parts;
    search.row = topk_row_of(&params->problem, search.row_number);
    const i64 stretch = divide_up(search.row.length, (i64)params->parts * THREADS) * WARP;
    search.start = min_i64(((i64)search.part * TEAM_WARPS + team_warp()) * stretch, search.row.length);
    search.length = (u32)min_i64(stretch, search.row.length - search.start);
    search.key = 0;
    search.need = search.winners = (u64)search.row.k;
    return search;
}

/* With several parts, each launch retraces the earlier steps from their histograms, and then takes its own. */
KERNEL(topk_radix, struct radix_params) {
    struct search search = open_search(&params);
    const bool alone = params.parts == 1;

    NO_UNROLL
    for (u32 digit = 0; digit < DIGITS && search.winners > 0; digit++) {
        if (alone || params.step == digit) count_digit(&search, digit);
        if (!alone && params.step == digit) return;
        choose_digit(&search, digit);
    }
    const bool writes = alone || params.step > DIGITS;
    if (search.winners > 0) {
        const struct radix_tally before =
            alone || params.step == DIGITS ? count_winners(&search) : stored_tally_before(&search);
        if (writes) write_winners(&search, before);
    }
    if (writes && !TOPK_PLAIN) write_unused_slots(&search);
}
