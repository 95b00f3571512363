/* The emulator's race check, on scripts of accesses that two warps play in order. */
#include "state.h"

#include "expect.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler's names */
void __tsan_read_range(void *address, size_t bytes);
void __tsan_write_range(void *address, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

enum action { END, READS, WRITES, STARTS_COPY, FINISHES_COPY, SHUFFLE, WARP_SYNC, BLOCK_SYNC };

struct step {
    enum action action;
    u32 thread, offset, bytes;
};

static const struct script {
    bool races;
    struct step steps[8];
} scripts[] = {
    {true, {{WRITES, 0, 0, 4}, {.action = SHUFFLE}, {READS, 1, 0, 4}}},
    {false, {{WRITES, 0, 0, 4}, {.action = WARP_SYNC}, {READS, 1, 0, 4}}},
    {true, {{WRITES, 0, 0, 4}, {.action = WARP_SYNC}, {READS, 32, 0, 4}}},
    {false, {{WRITES, 0, 0, 4}, {.action = BLOCK_SYNC}, {READS, 32, 0, 4}}},

    /* Every reader counts. */
    {true, {{READS, 0, 0, 4}, {READS, 1, 0, 4}, {WRITES, 0, 0, 4}}},
    {true, {{READS, 0, 0, 4}, {READS, 1, 0, 4}, {WRITES, 1, 0, 4}}},
    {false, {{READS, 0, 0, 4}, {READS, 1, 0, 4}, {.action = WARP_SYNC}, {WRITES, 1, 0, 4}}},
    {true, {{READS, 32, 0, 4}, {READS, 0, 0, 4}, {.action = WARP_SYNC}, {READS, 1, 0, 4}, {WRITES, 1, 0, 4}}},

    /* So does every byte. */
    {false, {{WRITES, 0, 0, 2}, {WRITES, 1, 2, 2}, {READS, 0, 1, 1}}},
    {true, {{WRITES, 0, 0, 2}, {WRITES, 1, 2, 2}, {READS, 1, 0, 2}}},
    {true, {{READS, 0, 0, 4}, {READS, 0, 0, 1}, {WRITES, 1, 3, 1}}},

    /* A copy writes at any time until it is finished. */
    {true,
     {{STARTS_COPY, 0, 0, 4},
      {.action = BLOCK_SYNC},
      {READS, 1, 0, 4},
      {.action = BLOCK_SYNC},
      {.action = FINISHES_COPY}}},
    {true, {{STARTS_COPY, 0, 0, 4}, {READS, 0, 0, 1}, {.action = FINISHES_COPY}}},
    {true, {{STARTS_COPY, 0, 0, 4}, {.action = WARP_SYNC}, {.action = FINISHES_COPY}, {READS, 1, 0, 4}}},
    {false, {{STARTS_COPY, 0, 0, 4}, {.action = FINISHES_COPY}, {.action = WARP_SYNC}, {READS, 1, 0, 4}}},
};

void check_global(const void *address, size_t bytes) { EXPECT(address == &scripts[0].steps[0].bytes && bytes == 4); }

static void play(const void *steps) {
    for (const struct step *step = steps; step->action != END; step++) {
        char *const place = current->block->shared + step->offset;
        const bool own = current->position.thread == step->thread;
        if (own && step->action == READS) __tsan_read_range(place, step->bytes);
        if (own && step->action == WRITES) __tsan_write_range(place, step->bytes);
        if (own && step->action == STARTS_COPY) emulator_start_copy((u32 *)place, &scripts[0].steps[0].bytes);
        if (step->action == FINISHES_COPY) emulator_finish_copies();
        if (step->action == SHUFFLE) emulator_exchange(0);
        if (step->action == WARP_SYNC) emulator_warp_sync();
        if (step->action == BLOCK_SYNC) emulator_block_sync(false);
        emulator_wait_for_other_blocks(); /* keeps the threads in step, but orders no memory */
    }
}

int main() {
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    for (const struct script *script = scripts; script < scripts + COUNT_OF(scripts); script++) {
        int status = 0;
        if (fork() == 0) {
            launch = (struct launch){
                play, script->steps, .blocks = 1, .threads = 2 * LANES, .cluster_size = 1, .shared_bytes = 16};
            run_launch();
            _exit(0);
        }
        EXPECT(wait(&status) > 0);
        fprintf(stderr, "script %td ended with status %d\n", script - scripts, status);
        EXPECT(script->races ? WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT : status == 0);
    }
    return 0;
}
