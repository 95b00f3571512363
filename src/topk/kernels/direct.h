/* Selecting from a slice that fits a team's or a cluster's registers, HELD items to a thread. It needs no bound, so its
 * time hardly depends on k or on the values: histograms find the k-th best digit by digit, and the winners come out by
 * position. */
#ifndef CPRIM_TOPK_KERNELS_DIRECT_H
#define CPRIM_TOPK_KERNELS_DIRECT_H

#include "topk/kernels/bundle.h"
#include "topk/kernels/sorted.h"
#include "topk/kernels/spread.h"

#define WRITE_BATCH (HELD >= 16 ? 4 : HELD >= 4 ? 2 : 1)
static_assert(OWN_BINS >= 1 && HELD <= 32 && TEAM * HELD <= 1 << 16, "flags fit a word, and positions 16 bits");
static_assert(!SPREAD || OUTPUT != TOPK_BY_VALUE, "only one team can order its winners");

/* The bin of the k-th best, the items in it, and how many of them win. */
struct __attribute__((aligned(16))) choice {
    u32 bin, count, need;
};

struct direct_shared {
    struct rank_quad winners[OUTPUT == TOPK_BY_VALUE ? MAX_K / 4 : 1];
    union {
        struct own_bins bins[TEAM + 1]; /* the one past the last digit takes the items that are decided */
        u16 positions[MAX_K < TEAM * HELD ? MAX_K : TEAM * HELD];
#if OUTPUT == TOPK_BY_VALUE
        struct sort_space sort;
#endif
    };
    struct choice choice;
    u32 few_count;
    bits_t few[WARP];
    struct team_slots team;
    struct spread_shared spread;
};

/* A warp holds one stretch of the slice, which its lanes take in turn. The better item has the lower cost, and a
 * missing one the highest, so past the end it loses every tie. */
struct holding {
    bits_t costs[HELD];
    u32 present; /* only with ids */
    bool idle;   /* the whole stretch is past the end */
};

FN void load_holding(const struct source *source, struct holding *holding) {
    const u32 start = first_held(source) + uniform(team_warp()) * WARP * HELD, end = end_of_held(source);
    const u32 lane = reading_thread(source) % WARP;
    const item_t *const first = (const item_t *)pinned(item_address(source, start + lane));
    const i64 step = WARP * item_stride(source);
    holding->idle = TEAM > WARP && start >= end;
    holding->present = 0;
    UNROLL
    for (u32 item = 0; item < HELD; item++) holding->costs[item] = worst_item(item_order());
    if (!HAS_IDS && start + WARP * HELD <= end) {
        UNROLL
        for (u32 item = 0; item < HELD; item++) holding->costs[item] = read_item(first + item * step);
    } else if (!holding->idle) {
        UNROLL
        for (u32 item = 0; item < HELD; item++) {
            const u32 position = start + lane + item * WARP;
            if (position >= end || is_absent(source, position)) continue;
            holding->costs[item] = read_item(first + item * step);
            holding->present |= (u32)HAS_IDS << item;
        }
    }
}

FN void take_holding(const struct slice *slice, struct holding *holding) {
#if BUNDLED
    load_holding(&slice->carried, holding);
    *(struct holding *)carried_tray(sizeof *holding) = *holding;
    block_sync();
    *holding = *(const struct holding *)own_tray(sizeof *holding);
#else
    load_holding(&slice->source, holding);
#endif
}

FN bits_t cost_of(bits_t bits) {
    const bits_t cost = spaced_key(bits) ^ ITEM_MASK;
    return FORMAT == F32_FORMAT ? pinned_word((u32)cost) : cost;
}

/* The 2^shift costs from `low` on hold the k-th best item. Of their `count` items, the best `need` win. */
struct cut {
    bits_t low;
    u32 shift, count, need;
};

FN u32 sum_of(struct own_bins bins) {
    u32 sum = 0;
    UNROLL
    for (u32 at = 0; at < OWN_BINS; at++) sum += bins.count[at];
    return sum;
}

/* Sums the bins and empties them. Only the warp whose bins hold the k-th best looks at each. */
FN struct choice choose_digit(struct direct_shared *shared, struct team *team, struct spread *spread, u32 need) {
    const struct own_bins counted = shared->bins[team_thread()], empty = {{0}};
    shared->bins[team_thread()] = empty;
    u32 unused = 0;
    const u32 in_warp = TEAM == WARP ? need : sum_over_holders(spread, warp_sum(sum_of(counted)), &unused);
    const u32 earlier = sum_of_earlier_warps(team, in_warp);
    const bool chosen = need - 1 - earlier < in_warp;
    const struct own_bins bins = bins_of_holders(spread, counted, chosen);
    if (chosen) {
        const u32 own = sum_of(bins);
        struct choice choice = {team_thread() * OWN_BINS, bins.count[0],
                                need - earlier - (warp_inclusive_sum(own) - own)};
        const bool holds = choice.need - 1 < own;
        UNROLL
        for (u32 at = 1; at < OWN_BINS; at++) {
            const struct choice next = {choice.bin + 1, bins.count[at], choice.need - choice.count};
            if (choice.need > choice.count) choice = next;
        }
        if (holds) shared->choice = choice;
    }
    team_sync();
    return shared->choice;
}

/* So few items in the cut are most likely with different threads. */
FN bool has_few(struct cut cut) { return !SPREAD && ITEM_BYTES >= 4 && cut.count * cut.count <= TEAM; }

/* Lists each thread's best item in the cut. If that was all of them, comparing them is quicker than more digits. */
FN struct cut settle_few(struct direct_shared *shared, const struct holding *holding, struct cut cut) {
    bits_t own = BEST_KEY;
    UNROLL
    for (u32 item = 0; item < HELD; item++) own = min_key(own, holding->costs[item] - cut.low);
    if (!holding->idle && own >> cut.shift == 0) shared->few[shared_next(&shared->few_count)] = own;
    team_sync();
    if (shared->few_count != cut.count) return cut;

    own = lane_index() < cut.count ? shared->few[lane_index()] : BEST_KEY;
    u32 better = 0;
    NO_UNROLL
    for (u32 at = 0; at < cut.count; at++) better += shared->few[at] < own;
    const bits_t kth = warp_max_key(better < cut.need ? own : 0);
    const struct cut settled = {cut.low + kth, 0, bit_count(warp_ballot(own == kth)),
                                cut.need - bit_count(warp_ballot(own < kth))};
    return settled;
}

FN bool is_open(struct cut cut) { return cut.shift > 0 && cut.count > (OUTPUT == TOPK_KTH_ONLY ? 1 : cut.need); }

/* A last digit that overlaps the one before lets worse items into the later bins, which are never reached. */
FN struct cut find_cut(struct direct_shared *shared, struct team *team, struct spread *spread,
                       const struct holding *holding, u32 k) {
    struct cut cut = {0, ITEM_BITS, 0, k};
    bool listed = false;
    NO_UNROLL
    do {
        cut.shift -= min_u32(cut.shift, DIGIT_BITS);
        if (!holding->idle) {
            UNROLL
            for (u32 item = 0; item < HELD; item++) {
                const bits_t digit = (holding->costs[item] >> cut.shift) - (cut.low >> cut.shift);
                shared_add((u32 *)shared->bins + (u32)min_key(digit, DIGIT_BINS), 1);
            }
        }
        team_sync();
        const struct choice choice = choose_digit(shared, team, spread, cut.need);
        cut.low += (bits_t)choice.bin << cut.shift;
        cut.count = choice.count;
        cut.need = choice.need;
        if (listed || !is_open(cut) || !has_few(cut)) continue;
        cut = settle_few(shared, holding, cut);
        listed = true;
    } while (is_open(cut));
    return cut;
}

/* From here on a thread has the flags of HELD neighbours, and threads are in the order of their positions. */
FN u32 costs_up_to(const struct holding *holding, bits_t most) {
    if (holding->idle) return 0;
    u32 flags = 0;
    UNROLL
    for (u32 item = 0; item < HELD; item++) flags = add_key_at_least(flags, 1u << item, most, holding->costs[item]);
    return flags_of_neighbours(HAS_IDS ? flags & holding->present : flags, HELD);
}

FN u32 present_flags(const struct source *source, const struct holding *holding) {
    if (HAS_IDS) return flags_of_neighbours(holding->present, HELD);
    const u32 end = end_of_held(source);
    const u32 count = min_u32(end - min_u32(end, first_held(source) + team_thread() * HELD), HELD);
    return (u32)((1ULL << count) - 1);
}

FN u32 winner_flags(struct team *team, struct spread *spread, const struct holding *holding, struct cut cut) {
    const u32 reaching = costs_up_to(holding, cut.low + (((bits_t)1 << cut.shift) - 1));
    if (OUTPUT != TOPK_KTH_ONLY && cut.count == cut.need) return reaching;

    const u32 better = cut.low ? costs_up_to(holding, cut.low - 1) : 0, tied = reaching ^ better;
    u32 total = 0, earlier = 0;
    const u32 in_team = team_exclusive_sum(team, bit_count(tied), &total);
    sum_over_holders(spread, total, &earlier);
    earlier += in_team;
    return (OUTPUT == TOPK_KTH_ONLY ? 0 : better) | winning_ties(tied, cut.need - min_u32(earlier, cut.need));
}

/* Returns how many there are. */
FN u32 list_positions(struct direct_shared *shared, struct team *team, u32 flags) {
    u32 total = 0;
    list_flags(shared->positions + team_exclusive_sum(team, bit_count(flags), &total), flags, team_thread() * HELD);
    team_sync();
    return total;
}

FN void place_winner(struct direct_shared *shared, const struct slice *slice, u32 slot, bits_t bits, u32 position) {
    if (OUTPUT == TOPK_BY_VALUE)
        ((rank_t *)shared->winners)[slot] =
            to_sortable(slice, rank_of(item_key(bits), place_of(&slice->source, position)));
    else
        write_item(slice, slot, bits, position);
}

/* The items are read again, from the L1 cache. */
FN void place_listed(struct direct_shared *shared, const struct slice *slice, u32 first_slot, u32 count) {
    NO_UNROLL
    for (u32 first = team_thread(); first < count; first += WRITE_BATCH * TEAM) {
        u32 positions[WRITE_BATCH];
        bits_t items[WRITE_BATCH];
        UNROLL
        for (u32 at = 0; at < WRITE_BATCH; at++) {
            positions[at] = first_held(&slice->source) + shared->positions[min_u32(first + at * TEAM, count - 1)];
            items[at] = read_item(item_address(&slice->source, positions[at]));
        }
        UNROLL
        for (u32 at = 0; at < WRITE_BATCH; at++)
            if (first + at * TEAM < count)
                place_winner(shared, slice, first_slot + first + at * TEAM, items[at], positions[at]);
    }
}

/* Opens the spread while its loads are in flight, unless it serves one packed row after another. */
FN struct unsorted select_directly(struct direct_shared *shared, struct spread *spread, struct slice *slice) {
    const struct source *const source = &slice->source;
    struct team team = {&shared->team, 0};
    struct holding holding;
    slice->source.items = (const item_t *)pinned(source->items);
    take_holding(slice, &holding);
    if (STAGE != PACKS_OF_ROWS) *spread = open_spread(&shared->spread);
    join_holders(spread, source);
    const struct own_bins empty = {{0}};
    shared->bins[team_thread()] = empty;
    if (team_thread() == 0) shared->few_count = 0;
    pin_outputs(slice);
    u32 items = source->length, earlier = 0;
    if (HAS_IDS) {
        team_exclusive_sum(&team, bit_count(holding.present), &items);
        items = sum_over_holders(spread, items, &earlier);
    } else {
        team_sync();
    }

    u32 flags = 0;
    if (source->k - 1 < items - (OUTPUT != TOPK_KTH_ONLY && items)) {
        UNROLL
        for (u32 item = 0; item < HELD; item++) holding.costs[item] = cost_of(holding.costs[item]);
        flags = winner_flags(&team, spread, &holding, find_cut(shared, &team, spread, &holding, source->k));
    } else if (OUTPUT != TOPK_KTH_ONLY) {
        flags = present_flags(source, &holding);
    }
    const u32 count = list_positions(shared, &team, flags);
    const u32 used = sum_over_holders(spread, count, &earlier);
    write_unused_slots(slice, used, holder(source) * TEAM + team_thread(), holders(source) * TEAM);
    place_listed(shared, slice, earlier, count);
    const struct unsorted left = {team, shared->winners, (struct sort_space *)shared->bins,
                                  OUTPUT == TOPK_BY_VALUE ? count : 0};
    return left;
}

#endif
