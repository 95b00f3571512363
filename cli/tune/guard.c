#include "guard.h"

#include "fail.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { GAVE_UP = 70, POLL_MICROSECONDS = 20000 };

static struct watch {
    _Atomic double risk_start; /* 0 outside one */
    int *losses;
    char name[MAX_RISK_NAME], risk[2 * MAX_LABEL + 8], error[256];
} *watch;
static char culprit[MAX_RISK_NAME]; /* which each child inherits */

double seconds_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void *allocate_shared(size_t bytes) {
    void *const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail(EXIT_FAILURE, "out of memory: %zu bytes were needed", bytes);
    return memory;
}

void count_losses_in(int *losses) { watch->losses = losses; }

void take_culprit(char name[MAX_RISK_NAME]) {
    memcpy(name, culprit, MAX_RISK_NAME);
    *culprit = '\0';
}

void begin_risk(const char *name, const struct workload *workload) {
    snprintf(watch->name, sizeof watch->name, "%s", name);
    snprintf(watch->risk, sizeof watch->risk, " (%s, %s)", workload->type, workload->name);
    watch->risk_start = seconds_now();
}

void end_risk() {
    watch->risk_start = 0;
    *watch->risk = '\0';
}

void give_up() {
    snprintf(watch->error, sizeof watch->error, "%s", cprim_last_error());
    _exit(GAVE_UP);
}

/* Counts polls rather than time, since a job that was suspended has not hung. */
static int await_child(pid_t child, double patience) {
    int status = 0;
    double risk = 0, waited = 0;
    for (pid_t ended = 0; (ended = waitpid(child, &status, WNOHANG)) != child; usleep(POLL_MICROSECONDS)) {
        if (ended < 0) fail(EXIT_FAILURE, "cannot wait for the tuner's process: %s", strerror(errno));
        const double start = watch->risk_start;
        waited = start && start == risk ? waited + 1e-6 * POLL_MICROSECONDS : 0;
        risk = start;
        if (waited <= patience) continue;
        snprintf(watch->error, sizeof watch->error, "it did not end within %.0f seconds", patience);
        kill(child, SIGKILL);
    }
    return status;
}

int run_guarded(void (*work)(void *data), void *data, double patience) {
    watch = allocate_shared(sizeof *watch);
    signal(SIGCHLD, SIG_DFL);
    for (;; ++*watch->losses) {
        snprintf(culprit, sizeof culprit, "%s", *watch->risk ? watch->name : "");
        *watch = (struct watch){};
        fflush(nullptr);
        const pid_t child = fork();
        if (child < 0) fail(EXIT_FAILURE, "cannot start a process: %s", strerror(errno));
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            work(data);
            if (fflush(stdout) || ferror(stdout)) fail(EXIT_FAILURE, "cannot write to standard output");
            _exit(EXIT_SUCCESS);
        }
        const int status = await_child(child, patience);
        if (WIFEXITED(status) && !*watch->risk) return WEXITSTATUS(status);
        if (!watch->losses)
            fail(EXIT_FAILURE, "a call failed%s: %s", watch->risk,
                 *watch->error || WIFEXITED(status) ? watch->error : strsignal(WTERMSIG(status)));
    }
}
