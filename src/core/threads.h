/* How many threads the CPU back end may use. */
#ifndef CPRIM_CORE_THREADS_H
#define CPRIM_CORE_THREADS_H

/* OpenMP's thread count, or 1 in a forked child, where libgomp would wait for threads that no longer exist. */
int cprim_cpu_threads();

#endif
