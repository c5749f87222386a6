#include "server/threads/periodic.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/os/log.h"

#define PAUSE_AFTER_FAILURE_S 2

struct Periodic {
    Task task;
    pthread_t thread;
    sem_t cancellation, end;
};

static bool is_posted_within(sem_t *semaphore, double seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + (int64_t)(seconds * 1e9);
    deadline.tv_sec += (time_t)(nanoseconds / 1000000000);
    deadline.tv_nsec = (long)(nanoseconds % 1000000000);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *keep_up(void *context) {
    Periodic *periodic = context;
    const Task *task = &periodic->task;
    bool was_well = true;
    while (!is_posted_within(&periodic->cancellation,
                             fmax(task->pause_s, was_well ? 0 : PAUSE_AFTER_FAILURE_S))) {
        Error error;
        bool is_well = task->turn(task->context, &error);
        if (is_posted_within(&periodic->cancellation, 0))
            break;
        if (was_well && !is_well)
            log_error("%s is held up: %s", task->name, error.message);
        if (!was_well && is_well)
            log_info("No longer held up: %s.", task->name);
        was_well = is_well;
    }
    sem_post(&periodic->end);
    return NULL;
}

Periodic *periodic_start(Task task, Error *error) {
    Periodic *periodic = allocated(malloc(sizeof *periodic));
    periodic->task = task;
    sem_init(&periodic->cancellation, 0, 0);
    sem_init(&periodic->end, 0, 0);
    int problem = pthread_create(&periodic->thread, NULL, keep_up, periodic);
    if (!problem)
        return periodic;
    error_set(error, ERROR_FAILED, "cannot start a thread for %s: %s", task.name, strerror(problem));
    free(periodic);
    return NULL;
}

void periodic_cancel(Periodic *periodic) {
    sem_post(&periodic->cancellation);
}

void periodic_await(Periodic *periodic, double seconds) {
    is_posted_within(&periodic->end, seconds);
}

void periodic_stop(Periodic *periodic) {
    if (!periodic)
        return;
    periodic_cancel(periodic);
    pthread_join(periodic->thread, NULL);
    sem_destroy(&periodic->cancellation);
    sem_destroy(&periodic->end);
    free(periodic);
}
