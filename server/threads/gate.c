#include "server/threads/gate.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

/* Each has its own condition, so that a thousand of them are not all woken for one place. */
typedef struct Waiter {
    TAILQ_ENTRY(Waiter) link;
    pthread_cond_t called;
    size_t weight;
    bool is_admitted;
} Waiter;

struct Gate {
    pthread_mutex_t mutex;
    TAILQ_HEAD(, Waiter) queue;
    size_t capacity, load, narrowings;
    GateCounts counts;
};

Gate *gate_create(size_t capacity) {
    Gate *gate = allocated(calloc(1, sizeof *gate));
    pthread_mutex_init(&gate->mutex, NULL);
    TAILQ_INIT(&gate->queue);
    gate->capacity = capacity;
    return gate;
}

void gate_destroy(Gate *gate) {
    if (gate)
        pthread_mutex_destroy(&gate->mutex);
    free(gate);
}

static void dequeue(Gate *gate, Waiter *waiter) {
    TAILQ_REMOVE(&gate->queue, waiter, link);
    gate->counts.waiting--;
}

static void admit(Gate *gate) {
    for (Waiter *first = NULL; (first = TAILQ_FIRST(&gate->queue));) {
        if (gate->counts.inside > 0 && (gate->narrowings > 0 || gate->load + first->weight > gate->capacity))
            return;
        dequeue(gate, first);
        gate->load += first->weight;
        gate->counts.inside++;
        gate->counts.admitted++;
        first->is_admitted = true;
        pthread_cond_signal(&first->called);
    }
}

bool gate_enter(Gate *gate, size_t weight, int patience_s) {
    Waiter waiter = {.called = PTHREAD_COND_INITIALIZER, .weight = weight};
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += patience_s;
    pthread_mutex_lock(&gate->mutex);
    TAILQ_INSERT_TAIL(&gate->queue, &waiter, link);
    gate->counts.waiting++;
    admit(gate);
    while (!waiter.is_admitted &&
           pthread_cond_clockwait(&waiter.called, &gate->mutex, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    if (!waiter.is_admitted) {
        dequeue(gate, &waiter);
        admit(gate); /* a lighter one may have stood behind it */
    }
    pthread_mutex_unlock(&gate->mutex);
    pthread_cond_destroy(&waiter.called);
    return waiter.is_admitted;
}

void gate_leave(Gate *gate, size_t weight) {
    pthread_mutex_lock(&gate->mutex);
    gate->load -= weight;
    gate->counts.inside--;
    admit(gate);
    pthread_mutex_unlock(&gate->mutex);
}

void gate_narrow(Gate *gate) {
    pthread_mutex_lock(&gate->mutex);
    gate->narrowings++;
    pthread_mutex_unlock(&gate->mutex);
}

void gate_widen(Gate *gate) {
    pthread_mutex_lock(&gate->mutex);
    gate->narrowings--;
    admit(gate);
    pthread_mutex_unlock(&gate->mutex);
}

GateCounts gate_count(Gate *gate) {
    pthread_mutex_lock(&gate->mutex);
    GateCounts counts = gate->counts;
    pthread_mutex_unlock(&gate->mutex);
    return counts;
}
