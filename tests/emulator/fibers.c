/* Runs a launch: cluster after cluster or a few blocks at a time, and of their threads whichever a seeded generator
 * picks. */
#undef _FORTIFY_SOURCE
#include "state.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { RESIDENT_BLOCKS = 3, MAX_IDLE_TURNS = 1000 };

struct launch launch;
struct block members[MAX_CLUSTER];
struct fiber *current;

static struct fiber fibers[MAX_CLUSTER * MAX_THREADS];
static struct fiber *ready[MAX_CLUSTER * MAX_THREADS];
static u32 ready_count;
static struct barrier cluster_barrier;
static struct barrier postponed; /* threads that go on when no other can */
static u32 idle_turns;           /* times that they have, since the last signal or end of a block */
static void *scheduler[5];

long long setting(const char *name, long long otherwise) {
    char variable[64];
    snprintf(variable, sizeof variable, "CPRIM_EMULATOR_%s", name);
    const char *const text = getenv(variable);
    return text ? strtoll(text, nullptr, 0) : otherwise;
}

u64 random_bits() {
    static u64 state;
    if (!state) state = (u64)setting("SEED", 1) << 1 | 1;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

void fault(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "emulator: block %u, thread %u: ", current->position.block, current->position.thread);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

/* The built-in jumps cost a few instructions, where swapcontext makes a system call. */
[[noreturn, gnu::noinline]] static void jump(void **target) { __builtin_longjmp(target, 1); }

static void save_and_jump(void **target, void **from) {
    if (!__builtin_setjmp(from)) jump(target);
}

/* Behind a pointer, so that the compiler assumes nothing about what a switch leaves untouched. */
static void (*const volatile switch_to)(void **target, void **from) = save_and_jump;

static void fiber_main() {
    for (;;) {
        switch_to(scheduler, current->resume);
        launch.kernel(launch.params);
        if (current->copy_count) fault("it left with copies unfinished");
        current->block->running--;
    }
}

static void create(struct fiber *fiber) {
    fiber->stack =
        mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    current = fiber;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
    makecontext(&context, fiber_main, 0);
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

void wait_at(struct barrier *barrier) {
    current->next_waiting = barrier->waiting;
    barrier->waiting = current;
    switch_to(scheduler, current->resume);
}

void release(struct barrier *barrier) {
    for (; barrier->waiting; barrier->waiting = barrier->waiting->next_waiting) ready[ready_count++] = barrier->waiting;
    barrier->arrived = 0;
    barrier->passed++;
}

static void meet(struct barrier *barrier, u32 threads) {
    if (++barrier->arrived < threads)
        wait_at(barrier);
    else
        release(barrier);
}

const struct position *emulator_position() { return &current->position; }

const u32 *emulator_exchange(u32 value) {
    u32 *const values = current->warp->values[current->warp->barrier.passed % 2];
    values[current->position.thread % LANES] = value;
    meet(&current->warp->barrier, LANES);
    return values;
}

void emulator_warp_sync() {
    current->warp->syncs += current->warp->barrier.arrived == LANES - 1;
    meet(&current->warp->barrier, LANES);
}

bool emulator_block_sync(bool flag) {
    struct block *const block = current->block;
    bool *const any = &block->any[block->barrier.passed % 2];
    *any = flag || (*any && block->barrier.arrived > 0);
    meet(&block->barrier, launch.threads);
    current->splits_awaited = current->splits_reached;
    return *any;
}

void emulator_split_barrier(u32 number, bool waits) {
    struct barrier *const barrier = &current->block->split_barriers[number];
    current->splits_reached++;
    if (waits) {
        meet(barrier, launch.threads);
        current->splits_awaited = current->splits_reached;
    } else if (++barrier->arrived == launch.threads) {
        release(barrier);
    }
}

void emulator_cluster_arrive() {
    if (launch.cluster_size < 2) fault("a cluster instruction in a launch without clusters");
    if (++cluster_barrier.arrived == launch.threads * launch.cluster_size) release(&cluster_barrier);
}

void emulator_cluster_wait() {
    if (cluster_barrier.passed == current->cluster_waits++) wait_at(&cluster_barrier);
}

void emulator_await_previous_launch() { launch.must_await = false; }
u32 emulator_block_count() { return launch.blocks; }

void emulator_wait_for_other_blocks() { wait_at(&postponed); }

void emulator_before_signal() {
    for (idle_turns = 0; random_bits() % 3 == 0; idle_turns = 0) wait_at(&postponed);
}

static void start_block(struct block *block, u32 number) {
    const size_t words = launch.shared_bytes / sizeof(u64) + 1;
    *block = (struct block){.shared = aligned_alloc(16, (words + words % 2) * sizeof(u64)),
                            .word_shadows = calloc(2 * words, sizeof *block->word_shadows),
                            .byte_shadows = malloc(2 * words * sizeof *block->byte_shadows),
                            .running = launch.threads};
    for (size_t at = 0; at < words; at++) ((u64 *)block->shared)[at] = random_bits();
    for (u32 thread = 0; thread < launch.threads; thread++) {
        struct fiber *const fiber = &fibers[(block - members) * launch.threads + thread];
        if (!fiber->stack) create(fiber);
        fiber->position =
            (struct position){thread, number, number % launch.cluster_size, launch.cluster_size, block->shared};
        fiber->block = block;
        fiber->warp = &block->warps[thread / LANES];
        fiber->cluster_waits = fiber->splits_reached = fiber->splits_awaited = 0;
        ready[ready_count++] = fiber;
    }
}

static void end_block(struct block *block) {
    if (block->running) fault("deadlock: %u threads of member %td wait for ever", block->running, block - members);
    for (u32 at = 0; at < block->mailbox_count; at++) {
        if (block->mailboxes[at].post_count) fault("member %td left with posts undelivered", block - members);
        free(block->mailboxes[at].posts);
    }
    free(block->shared);
    free(block->word_shadows);
    free(block->byte_shadows);
}

/* Mostly a thread that has just become ready, so that some warps and blocks get far ahead of others. */
static struct fiber *pick() {
    const u64 bits = random_bits();
    const u32 among = bits % 256 ? min_u32(ready_count, LANES) : ready_count;
    struct fiber **const slot = &ready[ready_count - 1 - (u32)(bits >> 32) % among], *const fiber = *slot;
    *slot = ready[--ready_count];
    return fiber;
}

/* Runs threads until one ends its block, and returns that block; or null if none can run. */
static struct block *run_until_a_block_ends() {
    while (ready_count || postponed.waiting) {
        if (!ready_count && ++idle_turns > MAX_IDLE_TURNS) fault("deadlock: all resident blocks wait for others");
        if (!ready_count) release(&postponed);
        current = pick();
        switch_to(current->resume, scheduler);
        if (current->block->running) continue;
        idle_turns = 0;
        return current->block;
    }
    return nullptr;
}

static void run_clusters(u32 clusters, u32 offset) {
    for (u32 at = 0; at < clusters; at++) {
        cluster_barrier = (struct barrier){};
        for (u32 member = 0; member < launch.cluster_size; member++)
            start_block(&members[member], (at + offset) % clusters * launch.cluster_size + member);
        while (run_until_a_block_ends()) continue;
        for (u32 member = 0; member < launch.cluster_size; member++) end_block(&members[member]);
    }
}

static void run_blocks(u32 offset) {
    const u32 resident =
        min_u32(launch.blocks, (u32)clamp_i64(setting("RESIDENT_BLOCKS", RESIDENT_BLOCKS), 1, MAX_CLUSTER));
    u32 started = 0;
    for (; started < resident; started++) start_block(&members[started], (started + offset) % launch.blocks);
    for (struct block *ended = nullptr; (ended = run_until_a_block_ends());) {
        end_block(ended);
        if (started < launch.blocks) start_block(ended, (started++ + offset) % launch.blocks);
    }
    for (u32 at = 0; at < resident; at++)
        if (members[at].running) end_block(&members[at]); /* which reports the deadlock */
}

void run_launch() {
    const u32 clusters = launch.blocks / launch.cluster_size, offset = (u32)(random_bits() % clusters);
    if (launch.cluster_size > 1)
        run_clusters(clusters, offset);
    else
        run_blocks(offset);
}
