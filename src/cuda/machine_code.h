/* Two faults of NVIDIA's assembler that give wrong results on an H100. They strike rarely and depend on how a kernel's
 * instructions happen to fall, so no test of some specialisations can vouch for the others: every image is checked. */
#ifndef CPRIM_CUDA_MACHINE_CODE_H
#define CPRIM_CUDA_MACHINE_CODE_H

#include "cuda/compiler.h"

/* Two words, on every architecture from sm_75. */
struct instruction {
    u64 low, high;
};

struct code {
    struct instruction *instructions;
    size_t count;
};

/* The kernel's instructions, inside the image. Empty if the image is not a GPU's. */
struct code cprim_code_in(const struct image *image, const char *entry);

/* Seen in NVRTC 12.9, 13.0 and 13.5: a warp reduction under a condition that the warp shares gets the number of a
 * uniform predicate, which the instruction reads as that of each lane's own. Such code must not run. */
bool cprim_has_predicated_reduction(struct code code);

/* Seen in NVRTC 12.9 and 13.0: where a predicated instruction may overwrite registers that are being zeroed, their
 * reader waits for that one alone, and may get the old value. This lengthens the wait to what 13.5 gives. */
void cprim_await_zeroing(struct code code);

#endif
