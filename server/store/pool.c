#include "server/store/pool.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "server/store/connection.h"

/* Long enough for a whole fleet that reports at once, and well inside an agent's patience. */
#define WAIT_S 15
/* After a connection was not answered for so long, none is tried for as long. The queue then need not find
 * that out one by one. */
#define SILENCE_S 2

static _Thread_local int patience_s;

typedef struct {
    PGconn *connection; /* NULL while there is none */
    int socket;         /* a duplicate: libpq may close its own at any time, and the number be reused */
    PGcancel *cancel;
    bool is_taken;
    double deadline_s; /* of the statement under way; 0 for none */
    bool is_cut;
} Slot;

struct Store {
    char *conninfo;
    Gate *gate;
    pthread_mutex_t mutex;
    bool is_interrupted;
    _Atomic double silent_until_s;
    size_t size;
    Slot slots[];
};

Store *pool_create(const char *conninfo, size_t size) {
    Store *store = allocated(calloc(1, sizeof *store + size * sizeof(Slot)));
    store->conninfo = text_copy(conninfo);
    store->gate = gate_create(size);
    store->size = size;
    pthread_mutex_init(&store->mutex, NULL);
    return store;
}

static void close_slot(Slot *slot) {
    PQfinish(slot->connection);
    PQfreeCancel(slot->cancel);
    close(slot->socket);
    slot->connection = NULL;
}

static void close_idle(Store *store) {
    for (Slot *slot = store->slots; slot < store->slots + store->size; slot++)
        if (!slot->is_taken && slot->connection)
            close_slot(slot);
}

void store_close(Store *store) {
    if (!store)
        return;
    close_idle(store);
    gate_destroy(store->gate);
    pthread_mutex_destroy(&store->mutex);
    free(store->conninfo);
    free(store);
}

/* One with a connection if there is any. The gate has made sure that one is free. NULL once interrupted. */
static Slot *take_slot(Store *store) {
    Slot *chosen = NULL;
    pthread_mutex_lock(&store->mutex);
    for (Slot *slot = store->slots; slot < store->slots + store->size && !store->is_interrupted; slot++)
        if (!slot->is_taken && (!chosen || (!chosen->connection && slot->connection)))
            chosen = slot;
    if (chosen)
        chosen->is_taken = true;
    /* An idle connection has something to read only if the database has ended it. */
    if (chosen && chosen->connection &&
        poll(&(struct pollfd){.fd = chosen->socket, .events = POLLIN}, 1, 0) > 0)
        close_slot(chosen);
    pthread_mutex_unlock(&store->mutex);
    return chosen;
}

static PGconn *connect_slot(Store *store, Slot *slot, Error *error) {
    double start_s = clock_seconds();
    PGconn *connection = start_s < store->silent_until_s
                             ? fail_null(error, ERROR_UNAVAILABLE, "the database does not answer")
                             : connection_open(store->conninfo, error);
    if (!connection && clock_seconds() > start_s + SILENCE_S)
        store->silent_until_s = clock_seconds() + SILENCE_S;
    pthread_mutex_lock(&store->mutex);
    slot->connection = connection;
    slot->cancel = PQgetCancel(connection);
    slot->is_taken = connection;
    slot->socket = connection ? fcntl(PQsocket(connection), F_DUPFD_CLOEXEC, 0) : -1;
    if (!connection)
        close_idle(store);
    else if (store->is_interrupted)
        shutdown(slot->socket, SHUT_RDWR);
    pthread_mutex_unlock(&store->mutex);
    return connection;
}

PGconn *pool_take(Store *store, Error *error) {
    int wait_s = patience_s ? patience_s : WAIT_S;
    if (!gate_enter(store->gate, 1, wait_s))
        return fail_null(error, ERROR_UNAVAILABLE, "no database connection came free within %d s", wait_s);
    Slot *slot = take_slot(store);
    PGconn *connection = !slot              ? NULL
                         : slot->connection ? slot->connection
                                            : connect_slot(store, slot, error);
    if (!slot)
        error_set(error, ERROR_UNAVAILABLE, "the server is stopping");
    if (!connection)
        gate_leave(store->gate, 1);
    return connection;
}

void pool_give_back(Store *store, PGconn *connection, bool broken) {
    pthread_mutex_lock(&store->mutex);
    for (Slot *slot = store->slots; slot < store->slots + store->size; slot++)
        slot->is_taken &= slot->connection != connection;
    if (broken)
        close_idle(store);
    pthread_mutex_unlock(&store->mutex);
    gate_leave(store->gate, 1);
}

void store_set_patience(int seconds) {
    patience_s = seconds;
}

/* Gives whether the statement before was cut off. */
static bool set_deadline(Store *store, const PGconn *connection, double deadline_s) {
    bool was_cut = false;
    pthread_mutex_lock(&store->mutex);
    for (Slot *slot = store->slots; slot < store->slots + store->size; slot++) {
        if (slot->connection != connection)
            continue;
        was_cut = slot->is_cut;
        slot->is_cut = false;
        slot->deadline_s = deadline_s;
    }
    pthread_mutex_unlock(&store->mutex);
    return was_cut;
}

void pool_begin_statement(Store *store, const PGconn *connection) {
    if (patience_s)
        set_deadline(store, connection, clock_seconds() + patience_s);
}

void pool_end_statement(Store *store, const PGconn *connection, bool has_failed, Error *error) {
    if (patience_s && set_deadline(store, connection, 0) && has_failed)
        error_set(error, ERROR_UNAVAILABLE, "the database did not answer within %d s", patience_s);
}

static void *send_cancel(void *cancel) {
    char ignored[256];
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
    return NULL;
}

/* A statement that waits for a lock would not notice that its connection is gone. Cancelling it takes as long
 * as the database hangs, so that has a thread of its own. */
static void cut(Slot *slot) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, send_cancel, slot->cancel) == 0) {
        pthread_detach(thread);
        slot->cancel = NULL;
    }
    shutdown(slot->socket, SHUT_RDWR);
    slot->is_cut = true;
    slot->deadline_s = 0;
}

void store_cut_overdue(Store *store) {
    pthread_mutex_lock(&store->mutex);
    for (Slot *slot = store->slots; slot < store->slots + store->size; slot++)
        if (slot->deadline_s > 0 && slot->deadline_s < clock_seconds())
            cut(slot);
    pthread_mutex_unlock(&store->mutex);
}

void store_interrupt(Store *store) {
    pthread_mutex_lock(&store->mutex);
    store->is_interrupted = true;
    for (Slot *slot = store->slots; slot < store->slots + store->size; slot++)
        if (slot->is_taken && slot->connection)
            shutdown(slot->socket, SHUT_RDWR);
    pthread_mutex_unlock(&store->mutex);
}

GateCounts store_count(Store *store) {
    return gate_count(store->gate);
}
