/* Top-k for any k and any row. Each warp owns one stretch of the row, and the row's blocks take these steps together:
 *
 *   guess.h     a long row's sample gives a narrow cut of keys, and the first pass lists each stretch's items in it
 *   narrow.h    histograms narrow the cut until it settles the winners
 *   pass.h      each stretch's winners are tallied, and then written in the order of their positions
 *
 * A pass reads only the lists where they have what it needs. So a long row is usually read twice, or once if the lists
 * have room for all its winners. */
#include "topk/kernels/guess.h"
#include "topk/kernels/pass.h"

FN struct tally *part_tallies(const struct search *search, u32 part) {
    return (struct tally *)search->params->tallies + part_number(search, part) * (TEAM_WARPS + 1);
}

/* What precedes each warp in the part, and the total. */
FN void store_tallies(struct search *search, u32 part, struct tally own) {
    struct tally *const tallies = is_alone(search) ? search->shared->tallies : part_tallies(search, part);
    const u32 better = sum_of_earlier_warps(&search->team, (u32)own.better);
    const struct tally through = {better + own.better, sum_of_earlier_warps(&search->team, (u32)own.tied) + own.tied},
                       none = {0, 0};
    if (lane_index() == 0) tallies[team_warp() + 1] = through;
    if (thread_index() == 0) tallies[0] = none;
}

FN struct tally tally_earlier_parts(struct search *search, u32 part) {
    struct tally own = {0, 0}, total;
    NO_UNROLL
    for (u32 other = thread_index(); other < part; other += THREADS) {
        own.better += part_tallies(search, other)[TEAM_WARPS].better;
        own.tied += part_tallies(search, other)[TEAM_WARPS].tied;
    }
    exclusive_count(&search->team, own.better, &total.better);
    exclusive_count(&search->team, own.tied, &total.tied);
    return total;
}

/* How many slots the items of a tally fill, if `need` tied ones win. */
FN count_t slots_for(count_t better, count_t tied, count_t need) {
    return OUTPUT == TOPK_KTH_ONLY ? tied >= need : better + (tied < need ? tied : need);
}

FN struct slots output_slots(struct search *search, u32 part) {
    const struct tally *const tallies = is_alone(search) ? search->shared->tallies : part_tallies(search, part);
    const struct tally before = tallies[team_warp()], through = tallies[team_warp() + 1];
    const struct tally earlier = tally_earlier_parts(search, part);
    const count_t need = search->winners - search->shared->cut.before;
    const count_t first = slots_for(earlier.better + before.better, earlier.tied + before.tied, need);
    const count_t end = slots_for(earlier.better + through.better, earlier.tied + through.tied, need);
    const i64 ties_wanted = clamp_i64((i64)need - (i64)(earlier.tied + before.tied), 0, RADIX_MAX_ITEMS + 1);
    const struct slots slots = {first, 0, uniform((u32)(end - first)), uniform((u32)ties_wanted)};
    return slots;
}

FN void write_unused_slots(const struct search *search, u32 part) {
    const struct topk_problem *const problem = &search->params->problem;
    const i64 first = used_slots(OUTPUT, (i64)search->winners, search->shared->row.k);
    NO_UNROLL
    for (i64 slot = first + (i64)part * THREADS + thread_index(); slot < topk_slots(problem);
         slot += (i64)search->parts * THREADS)
        write_no_winner(problem, &search->shared->row, slot);
}

FN bool lists_suffice(const struct search *search, enum pass pass) {
    const struct key_range cut = search->shared->cut.keys, listed = search->shared->listed;
    return uniform(cut.low >= listed.low && cut.high <= listed.high &&
                   (pass != WRITING || search->params->listed_offsets));
}

FN void take_step(struct search *search, u32 step, enum pass pass, u32 part) {
    struct stretch stretch = stretch_of(search, part);
    const struct slots unlimited = {0, 0, ~0u, 0}, in_list = {(u64)stretch.list_start, 0, search->params->capacity, 0};
    const struct slots slots = pass == WRITING ? output_slots(search, part) : unlimited;
    if (pass == NARROWING) clear_bins(search->shared);
    const bool by_lists = lists_suffice(search, pass);
    if (by_lists && step > 0) turn_to_list(search, &stretch, *list_of(search, part));

    struct tally tally;
    NO_UNROLL
    for (bool lists = by_lists && step == 0;; lists = false) {
        tally = make_pass(search, lists ? LISTING : pass, &stretch, lists ? in_list : slots);
        if (!lists) break;
        const struct radix_list list = {(u32)tally.tied, (u32)tally.better};
        if (lane_index() == 0) *list_of(search, part) = list;
        turn_to_list(search, &stretch, list);
    }
    if (pass == TALLYING) store_tallies(search, part, tally);
    if (pass != NARROWING) return;
    if (lane_index() == 0) shared_add(&search->shared->bins[ABOVE], stretch.above);
    block_sync();
    if (!is_alone(search)) add_to_row(search->shared, row_histogram(search, step));
}

FN enum pass pass_after_histogram(struct search *search, u32 step) {
    narrow_cut(search, is_alone(search) ? nullptr : row_histogram(search, step), search->winners, search->winners);
    const struct cut cut = search->shared->cut;
    if (cut.through < search->winners) {
        search->winners = OUTPUT == TOPK_KTH_ONLY ? 0 : cut.through;
        return search->winners ? TALLYING : WRITING;
    }
    const bool all_win = cut.through == search->winners && (OUTPUT != TOPK_KTH_ONLY || cut.before + 1 == cut.through);
    return all_win || (cut.keys.low == cut.keys.high && cut.through != UNKNOWN_COUNT) ? TALLYING : NARROWING;
}

/* Tickets number the parts of each step in turn. A block waits only for steps before its ticket's, all of whose parts
 * running blocks have taken; so the row is finished even if only one of them runs at a time. */
FN u32 next_ticket(const struct search *search, u32 finished, bool is_first) {
    block_sync();
    if (is_alone(search)) return is_first ? 0 : finished + 1;
    if (thread_index() == 0) {
        const u32 ticket = take_ticket(&row_progress(search)->tickets);
        if (!is_first) {
            global_fence();
            global_fetch_add(&row_progress(search)->done, 1);
        }
        search->shared->ticket = ticket;
    }
    block_sync();
    return uniform(search->shared->ticket);
}

FN void await_tickets(const struct search *search, u32 count) {
    if (is_alone(search)) return;
    if (thread_index() == 0) {
        while (load_relaxed(&row_progress(search)->done) < count) wait_for_other_blocks();
        global_fence(); /* only once, as it empties the L1 cache of blocks that are still at work */
    }
    block_sync();
}

FN void open_search(struct search *search, const struct radix_params *params, struct share share) {
    struct radix_shared *const shared = (struct radix_shared *)shared_memory(0);
    search->params = params;
    search->shared = shared;
    search->team.slots = &shared->team;
    search->team.turn = 0;
    search->parts = share.parts;
    struct topk_row row = topk_row_of(&params->problem, share.row);
    if (!TOPK_PLAIN) row.length = min_i64(row.length, (i64)share.parts * RADIX_MAX_ITEMS);
    search->winners = (count_t)min_i64(row.k, row.length + 1);
    const struct key_range all = {0, ITEM_MASK}, none = {ITEM_MASK, 0};
    if (thread_index() == 0) {
        shared->row = row;
        shared->slot = share.slot;
        shared->state = share.state;
        shared->stretch_length = (u32)divide_up(row.length, (i64)share.parts * THREADS) * WARP;
        shared->cut.keys = all;
        shared->listed = none;
    }
    block_sync();
    if (uniform(row.length < max_i64(SAMPLE_ITEMS, (i64)share.parts * params->min_guessed_items))) return;
    guess_cut(search);
    if (thread_index() > 0 || params->capacity == 0 || share.slot == NO_SLOT) return;
    shared->listed.low = shared->cut.keys.low;
    shared->listed.high = params->listed_offsets ? ITEM_MASK : shared->cut.keys.high;
}

KERNEL(topk_radix, struct radix_params) {
    if (!TOPK_PLAIN) let_next_launch_start();
    struct search search;
    struct share share = share_of_block(&params);
    share.parts = uniform(share.parts);
    if (share.parts) open_search(&search, &params, share);
    if (share.parts || block_index() == 0) await_previous_launch(); /* which zeroes the states */
    if (!share.parts) return;

    enum pass pass = uniform(search.winners > 0) ? NARROWING : WRITING;
    u32 ticket = next_ticket(&search, 0, true);
    NO_UNROLL
    for (u32 step = 0;; step++) {
        NO_UNROLL
        for (; ticket < (step + 1) * search.parts; ticket = next_ticket(&search, ticket, false)) {
            const u32 part = ticket - step * search.parts;
            if (uniform(search.winners > 0)) take_step(&search, step, pass, part);
            if (pass == WRITING && !TOPK_PLAIN) write_unused_slots(&search, part);
        }
        if (pass == WRITING) return;
        await_tickets(&search, (step + 1) * search.parts);
        pass = pass == TALLYING ? WRITING : (enum pass)uniform(pass_after_histogram(&search, step));
    }
}
