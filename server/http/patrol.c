#include "server/http/patrol.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "common/os/clock.h"

#define BODY_TIMEOUTS 4
#define CROWD (PATROL_MOST_CONNECTIONS * 3 / 4)
#define PRESSED_WAITING_S 2
#define PRESSED_RECEIVING_S 5
/* A connection that has only just come gets its request in. */
#define DRAINING_WAITING_S 0.1

struct Visit {
    LIST_ENTRY(Visit) link;
    int socket;
    Phase phase;
    double since_s;
    bool is_cut;
};

struct Patrol {
    pthread_mutex_t mutex;
    LIST_HEAD(, Visit) visits;
    size_t count;
    double timeout_s;
};

Patrol *patrol_create(double timeout_s) {
    Patrol *patrol = allocated(calloc(1, sizeof *patrol));
    pthread_mutex_init(&patrol->mutex, NULL);
    patrol->timeout_s = timeout_s;
    return patrol;
}

void patrol_destroy(Patrol *patrol) {
    pthread_mutex_destroy(&patrol->mutex);
    free(patrol);
}

Visit *patrol_begin_visit(Patrol *patrol, int socket) {
    Visit *visit = allocated(malloc(sizeof *visit));
    *visit = (Visit){.socket = socket, .since_s = clock_seconds()};
    pthread_mutex_lock(&patrol->mutex);
    LIST_INSERT_HEAD(&patrol->visits, visit, link);
    patrol->count++;
    pthread_mutex_unlock(&patrol->mutex);
    return visit;
}

void patrol_end_visit(Patrol *patrol, Visit *visit) {
    pthread_mutex_lock(&patrol->mutex);
    LIST_REMOVE(visit, link);
    patrol->count--;
    pthread_mutex_unlock(&patrol->mutex);
    free(visit);
}

void patrol_set_phase(Patrol *patrol, Visit *visit, Phase phase) {
    pthread_mutex_lock(&patrol->mutex);
    visit->phase = phase;
    visit->since_s = clock_seconds();
    pthread_mutex_unlock(&patrol->mutex);
}

size_t patrol_round(Patrol *patrol, Pressure pressure) {
    pthread_mutex_lock(&patrol->mutex);
    bool is_crowded = patrol->count > CROWD;
    const double limits_s[] = {
        [PHASE_WAITING] = fmin(patrol->timeout_s, pressure.is_draining ? DRAINING_WAITING_S
                                                  : is_crowded         ? PRESSED_WAITING_S
                                                                       : INFINITY),
        [PHASE_RECEIVING] = fmin(BODY_TIMEOUTS * patrol->timeout_s,
                                 is_crowded || pressure.is_short_of_memory ? PRESSED_RECEIVING_S : INFINITY),
        [PHASE_SERVING] = INFINITY,
    };
    double now_s = clock_seconds();
    size_t left = 0;
    for (Visit *visit = LIST_FIRST(&patrol->visits); visit; visit = LIST_NEXT(visit, link)) {
        if (!visit->is_cut && now_s - visit->since_s > limits_s[visit->phase]) {
            shutdown(visit->socket, SHUT_RDWR);
            visit->is_cut = true;
        }
        left += !visit->is_cut;
    }
    pthread_mutex_unlock(&patrol->mutex);
    return left;
}
