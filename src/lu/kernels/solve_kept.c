/* Solves the systems that solve.c leaves out: those whose slots keep their matrix. It factors them once more. */
#include "lu/kernels/matrices.h"
#include "lu/kernels/sides.h"

FN void solve_tile(const struct lu_params *params, real *workspace, i64 tile) {
    struct seat seat = seat_in(&params->problem, workspace, tile);
    seat.live = seat.live && is_kept(&params->problem, seat.system);
    if (!team_sync_any(seat.live)) return;
    read_forwarded_side(params, seat);
    read_matrices(&params->problem, workspace, tile, seat);
    run(reader_of(params->program, seat, ELIMINATE), seat, ELIMINATE);
    solve_sides(params, seat, seat.live, true);
}

KERNEL(lu_solve_kept, struct lu_params) {
    const struct lu_problem *const problem = &params.problem;
    real *const workspace = team_workspace(&params);
    const i64 tiles = tile_count(problem), teams = (i64)block_count() * TEAMS;
    /* Mostly there are none, so each lane looks at another tile first. */
    for (i64 first = first_task(); first < tiles; first += teams * LANES) {
        const struct seat scout = seat_in(problem, workspace, first + team_thread() / SYSTEMS * teams);
        if (!team_sync_any(scout.live && is_kept(problem, scout.system))) continue;
        for (i64 tile = first; tile < min_i64(tiles, first + teams * LANES); tile += teams)
            solve_tile(&params, workspace, tile);
    }
    /* The two kernels share no results, but what follows on the stream needs those of both. */
    if (block_index() == 0) await_previous_launch();
}
