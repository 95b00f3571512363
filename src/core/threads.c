#include "core/threads.h"

#include <omp.h>
#include <pthread.h>
#include <stdbool.h>

static bool forked;

static void note_fork(void) { forked = true; }

/* At load, because another library may have started OpenMP's threads before cprim's first call. */
__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

int cprim_cpu_threads(void) { return forked ? 1 : omp_get_max_threads(); }
