#include "server/threads/chore.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/os/log.h"

#define PAUSE_AFTER_FAILURE_S 2

struct Chore {
    Duty duty;
    pthread_t thread;
    sem_t dismissal, end;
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
    Chore *chore = context;
    const Duty *duty = &chore->duty;
    bool was_well = true;
    while (!is_posted_within(&chore->dismissal, fmax(duty->pause_s, was_well ? 0 : PAUSE_AFTER_FAILURE_S))) {
        Error error;
        bool is_well = duty->turn(duty->context, &error);
        if (is_posted_within(&chore->dismissal, 0))
            break;
        if (was_well && !is_well)
            log_error("%s is held up: %s", duty->name, error.message);
        if (!was_well && is_well)
            log_info("No longer held up: %s.", duty->name);
        was_well = is_well;
    }
    sem_post(&chore->end);
    return NULL;
}

Chore *chore_start(Duty duty, Error *error) {
    Chore *chore = allocated(malloc(sizeof *chore));
    chore->duty = duty;
    sem_init(&chore->dismissal, 0, 0);
    sem_init(&chore->end, 0, 0);
    int problem = pthread_create(&chore->thread, NULL, keep_up, chore);
    if (!problem)
        return chore;
    error_set(error, ERROR_FAILED, "cannot start a thread for %s: %s", duty.name, strerror(problem));
    free(chore);
    return NULL;
}

void chore_dismiss(Chore *chore) {
    sem_post(&chore->dismissal);
}

void chore_await(Chore *chore, double seconds) {
    is_posted_within(&chore->end, seconds);
}

void chore_stop(Chore *chore) {
    if (!chore)
        return;
    chore_dismiss(chore);
    pthread_join(chore->thread, NULL);
    sem_destroy(&chore->dismissal);
    sem_destroy(&chore->end);
    free(chore);
}
