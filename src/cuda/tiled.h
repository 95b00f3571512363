/* Planning and launching a kernel that uses simt/prefix.h. */
#ifndef CPRIM_CUDA_TILED_H
#define CPRIM_CUDA_TILED_H

#include "core/context.h"
#include "core/operation.h"
#include "cuda/kernel.h"
#include "tuning/tiles.h"

/* The macros that such a kernel's source lists first. */
#define TILED_MACROS                                                                                                   \
    "ITEMS", "ROUNDS", "OPERATOR", "IN_BYTES", "IN_FORMAT", "SIGNED", "VALUE_BYTES", "VALUE_FORMAT", "OUT_BYTES",      \
        "STRUCT_UNIT", "CLUSTERED", "IN_SHARED"
enum { TILED_MACRO_COUNT = 12, MAX_OWN_MACROS = 5 };

struct tiled_kernel {
    const struct kernel_source *source;
    u64 own_macros[MAX_OWN_MACROS];
    const struct operation *operation;
    const struct tuned_gpu *tunings; /* structs that stay in shared memory have their own */
    u32 input_bytes;                 /* of an item, with its key */
    u32 item_bytes;                  /* the same in shared memory */

    /* Set by cprim_choose_policy. A warp's stage has room for the policy's rounds, unless the caller changes that. */
    const struct tile_tuning *tuning;
    struct tile_policy policy;
    u32 stage_bytes;
    bool is_small;  /* the input, by the tuning's measure */
    bool clustered; /* whether its blocks can be launched as one cluster */
};

struct tiled_plan {
    const struct kernel *kernel, *clear;
    struct tiles tiles;
    size_t state_bytes; /* 0 where the tiles are one cluster, or one block */
};

/* Whether the values are too large for registers, and simt/structs.h combines them. */
bool cprim_stays_in_shared(const struct operation *operation);

/* What an item takes in a stage, before it becomes a value. */
static inline u32 staged_bytes(u32 bytes) { return bytes > MAX_SMALL_BYTES ? STRUCT_PITCH(bytes) : bytes; }

/* What a kernel combines: with argmin and argmax, a number and its position. */
static inline u32 value_bytes(const struct operation *operation) {
    if (operation->value.type == CPRIM_STRUCT) return STRUCT_PITCH(operation->value.bytes);
    return has_position(operation) ? 2 * max_u32(operation->value.bytes, sizeof(i64)) : operation->value.bytes;
}

/* What it takes in a stage: with its pick, if it stays there. */
static inline u32 staged_value_bytes(const struct operation *operation) {
    return value_bytes(operation) + cprim_stays_in_shared(operation) * (u32)sizeof(u32);
}

static inline u32 round_items(struct tile_policy policy) { return 32 * policy.items; }
static inline i64 tile_items(struct tile_policy policy) { return (i64)policy.threads * policy.items * policy.rounds; }

const struct tile_policy *cprim_policy_in(const struct tile_policy *table, u32 item_bytes);
void cprim_choose_policy(const cprim_context *context, struct tiled_kernel *kernel, i64 count);
void cprim_choose_table(const cprim_context *context, struct tiled_kernel *kernel, bool is_small);

/* The blocks of this kernel that a multiprocessor holds. */
u32 cprim_resident_blocks(const struct gpu *gpu, const struct tiled_kernel *kernel);

cprim_status cprim_load_tiled(const struct gpu *gpu, const struct tiled_kernel *kernel, const struct kernel **loaded);

/* The blocks of the one cluster that has room for so many, or as many as it can have. */
u32 cprim_cluster_for(const struct tiled_kernel *kernel, const struct kernel *loaded, i64 blocks);

/* Loads it too. */
cprim_status cprim_plan_tiles(const struct gpu *gpu, const struct tiled_kernel *kernel, i64 tiles,
                              struct tiled_plan *plan);

/* `params` is the kernel's argument, and starts with a struct tiles, which this fills in. */
cprim_status cprim_launch_tiles(const struct gpu *gpu, const struct tiled_plan *plan, struct tiles *params,
                                void *scratch, void *stream);

#endif
