/* A kernel that faults or hangs ruins its process's CUDA context. So the work is done by a child process, which is
 * replaced when that happens, and which keeps its progress in shared memory. */
#ifndef CPRIM_TUNE_GUARD_H
#define CPRIM_TUNE_GUARD_H

#include "algorithm.h"

double seconds_now();

/* Zeroed, and seen by every child. */
void *allocate_shared(size_t bytes);

/* Calls `work` in one child after another, until one returns from it. A risk may last `patience` seconds. Returns the
 * exit status for the command. */
int run_guarded(void (*work)(void *data), void *data, double patience);

/* While this is set, a child that dies is replaced and adds 1 to *losses, which is shared. Otherwise the command fails.
 */
void count_losses_in(int *losses);

enum { MAX_RISK_NAME = 384 };

void begin_risk(const char *name, const struct workload *workload);
void end_risk();

/* The name of the risk that the child before this one died in, or an empty one. It is told once. */
void take_culprit(char name[MAX_RISK_NAME]);

/* For a GPU error during a risk. */
[[noreturn]] void give_up();

#endif
