#include "core/threads.h"

#include <omp.h>
#include <pthread.h>

static bool forked;

static void note_fork() { forked = true; }

/* At load, because another library may have started OpenMP's threads before cprim's first call. */
__attribute__((constructor)) static void watch_for_forks() { pthread_atfork(nullptr, nullptr, note_fork); }

int cprim_cpu_threads() { return forked ? 1 : omp_get_max_threads(); }
