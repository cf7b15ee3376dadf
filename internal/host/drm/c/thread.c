/* Clocks, sleeping, and the shim's own threads. */
#include "shim.h"

#include <signal.h>

uint64_t nanoseconds(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * 1000000000ull + t.tv_nsec;
}

uint64_t gpu_clock(void) { return nanoseconds(CLOCK_REALTIME) / 10; }

void init_monotonic(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
}

int sleep_until(pthread_cond_t *condition, uint64_t deadline) {
    struct timespec until = {deadline / 1000000000, deadline % 1000000000};
    if (deadline >= INT64_MAX) return pthread_cond_wait(condition, &lock);
    return pthread_cond_timedwait(condition, &lock, &until) ? ETIME : 0;
}

/* The thread blocks all signals: they are the program's. */
int start_thread(void *(*run)(void *), void *argument) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) return ENOMEM;
    pthread_setname_np(thread, "wavelift");
    pthread_detach(thread);
    return 0;
}
