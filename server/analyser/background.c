#include "server/analyser/background.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/log.h"
#include "server/analyser/pass.h"

/* Polling needs nothing of a connection, where LISTEN would not survive a pooler. */
#define POLL_NS 500000000
#define PAUSE_AFTER_FAILURE_S 3

struct Background {
    Store *store;
    pthread_t thread;
    sem_t stop;
};

static bool is_stopped_within(Background *background, time_t seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds + (deadline.tv_nsec + POLL_NS) / 1000000000;
    deadline.tv_nsec = (deadline.tv_nsec + POLL_NS) % 1000000000;
    return sem_clockwait(&background->stop, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *keep_up(void *context) {
    Background *background = context;
    for (bool was_well = true; !is_stopped_within(background, was_well ? 0 : PAUSE_AFTER_FAILURE_S);) {
        Error error;
        bool is_well = pass_run(background->store, PASS_IF_DUE, &error);
        if (was_well && !is_well)
            log_error("findings are not being updated: %s", error.message);
        if (!was_well && is_well)
            log_info("Findings are being updated again.");
        was_well = is_well;
    }
    return NULL;
}

Background *background_start(Store *store, Error *error) {
    Background *background = allocated(malloc(sizeof *background));
    background->store = store;
    sem_init(&background->stop, 0, 0);
    int problem = pthread_create(&background->thread, NULL, keep_up, background);
    if (!problem)
        return background;
    error_set(error, ERROR_FAILED, "cannot start the analysis thread: %s", strerror(problem));
    free(background);
    return NULL;
}

void background_stop(Background *background) {
    sem_post(&background->stop);
    pthread_join(background->thread, NULL);
    sem_destroy(&background->stop);
    free(background);
}
