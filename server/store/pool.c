#include "server/store/pool.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/text.h"
#include "server/store/connection.h"

/* Long enough for a whole fleet that reports at once, and well inside an agent's patience. */
#define WAIT_S 15

typedef struct {
    PGconn *connection; /* NULL while there is none */
    int socket;         /* a duplicate: libpq may close its own at any time, and the number be reused */
    bool is_taken;
} Slot;

struct Store {
    char *conninfo;
    Gate *gate;
    pthread_mutex_t mutex;
    bool is_interrupted;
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

static void close_idle(Store *store) {
    for (Slot *slot = store->slots; slot < store->slots + store->size; slot++) {
        if (slot->is_taken || !slot->connection)
            continue;
        PQfinish(slot->connection);
        close(slot->socket);
        slot->connection = NULL;
    }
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
    pthread_mutex_unlock(&store->mutex);
    return chosen;
}

static PGconn *connect_slot(Store *store, Slot *slot, Error *error) {
    PGconn *connection = connection_open(store->conninfo, error);
    pthread_mutex_lock(&store->mutex);
    slot->connection = connection;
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
    if (!gate_enter(store->gate, 1, WAIT_S))
        return fail_null(error, ERROR_UNAVAILABLE, "no database connection came free within %d s", WAIT_S);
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
