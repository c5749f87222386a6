#include "server/store/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "common/text.h"
#include "server/store/connection.h"

/* Long enough for a whole fleet that reports at once, and well inside an agent's patience. */
#define WAIT_S 15

struct Pool {
    char *conninfo;
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    size_t free_places; /* the size, less the connections that are taken */
    size_t idle_count;
    PGconn *idle[];
};

Pool *pool_create(const char *conninfo, size_t size) {
    Pool *pool = allocated(calloc(1, sizeof *pool + size * sizeof(PGconn *)));
    pool->conninfo = text_copy(conninfo);
    pool->free_places = size;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->freed, NULL);
    return pool;
}

static void close_idle(Pool *pool) {
    while (pool->idle_count > 0)
        PQfinish(pool->idle[--pool->idle_count]);
}

void pool_destroy(Pool *pool) {
    close_idle(pool);
    pthread_cond_destroy(&pool->freed);
    pthread_mutex_destroy(&pool->mutex);
    free(pool->conninfo);
    free(pool);
}

/* Takes a place, and with it an idle connection if there is one. */
static bool take_place(Pool *pool, PGconn **connection) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += WAIT_S;
    pthread_mutex_lock(&pool->mutex);
    while (pool->free_places == 0 &&
           pthread_cond_clockwait(&pool->freed, &pool->mutex, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    bool taken = pool->free_places > 0;
    pool->free_places -= taken;
    if (taken && pool->idle_count > 0)
        *connection = pool->idle[--pool->idle_count];
    pthread_mutex_unlock(&pool->mutex);
    return taken;
}

PGconn *pool_take(Pool *pool, Error *error) {
    PGconn *connection = NULL;
    if (!take_place(pool, &connection))
        error_set(error, ERROR_UNAVAILABLE, "no database connection came free within %d s", WAIT_S);
    else if (!connection && !(connection = connection_open(pool->conninfo, error)))
        pool_give_back(pool, NULL, true);
    return connection;
}

void pool_give_back(Pool *pool, PGconn *connection, bool broken) {
    pthread_mutex_lock(&pool->mutex);
    if (connection)
        pool->idle[pool->idle_count++] = connection;
    if (broken)
        close_idle(pool);
    pool->free_places++;
    pthread_cond_signal(&pool->freed);
    pthread_mutex_unlock(&pool->mutex);
}
