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

struct Pool {
    char *conninfo;
    Gate *gate;
    pthread_mutex_t mutex;
    bool is_interrupted;
    size_t size;
    Slot slots[];
};

Pool *pool_create(const char *conninfo, size_t size) {
    Pool *pool = allocated(calloc(1, sizeof *pool + size * sizeof(Slot)));
    pool->conninfo = text_copy(conninfo);
    pool->gate = gate_create(size);
    pool->size = size;
    pthread_mutex_init(&pool->mutex, NULL);
    return pool;
}

static void close_idle(Pool *pool) {
    for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++) {
        if (slot->is_taken || !slot->connection)
            continue;
        PQfinish(slot->connection);
        close(slot->socket);
        slot->connection = NULL;
    }
}

void pool_destroy(Pool *pool) {
    close_idle(pool);
    gate_destroy(pool->gate);
    pthread_mutex_destroy(&pool->mutex);
    free(pool->conninfo);
    free(pool);
}

/* One with a connection if there is any. The gate has made sure that one is free. NULL once interrupted. */
static Slot *take_slot(Pool *pool) {
    Slot *chosen = NULL;
    pthread_mutex_lock(&pool->mutex);
    for (Slot *slot = pool->slots; slot < pool->slots + pool->size && !pool->is_interrupted; slot++)
        if (!slot->is_taken && (!chosen || (!chosen->connection && slot->connection)))
            chosen = slot;
    if (chosen)
        chosen->is_taken = true;
    pthread_mutex_unlock(&pool->mutex);
    return chosen;
}

static PGconn *connect_slot(Pool *pool, Slot *slot, Error *error) {
    PGconn *connection = connection_open(pool->conninfo, error);
    pthread_mutex_lock(&pool->mutex);
    slot->connection = connection;
    slot->is_taken = connection;
    slot->socket = connection ? fcntl(PQsocket(connection), F_DUPFD_CLOEXEC, 0) : -1;
    if (!connection)
        close_idle(pool);
    else if (pool->is_interrupted)
        shutdown(slot->socket, SHUT_RDWR);
    pthread_mutex_unlock(&pool->mutex);
    return connection;
}

PGconn *pool_take(Pool *pool, Error *error) {
    if (!gate_enter(pool->gate, 1, WAIT_S)) {
        error_set(error, ERROR_UNAVAILABLE, "no database connection came free within %d s", WAIT_S);
        return NULL;
    }
    Slot *slot = take_slot(pool);
    PGconn *connection = !slot ? NULL : slot->connection ? slot->connection : connect_slot(pool, slot, error);
    if (!slot)
        error_set(error, ERROR_UNAVAILABLE, "the server is stopping");
    if (!connection)
        gate_leave(pool->gate, 1);
    return connection;
}

void pool_give_back(Pool *pool, PGconn *connection, bool broken) {
    pthread_mutex_lock(&pool->mutex);
    for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++)
        slot->is_taken &= slot->connection != connection;
    if (broken)
        close_idle(pool);
    pthread_mutex_unlock(&pool->mutex);
    gate_leave(pool->gate, 1);
}

void pool_interrupt(Pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->is_interrupted = true;
    for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++)
        if (slot->is_taken && slot->connection)
            shutdown(slot->socket, SHUT_RDWR);
    pthread_mutex_unlock(&pool->mutex);
}

GateCounts pool_count(Pool *pool) {
    return gate_count(pool->gate);
}
