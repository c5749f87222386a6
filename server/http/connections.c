#include "server/http/connections.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "common/os/clock.h"

#define BODY_TIMEOUTS 4
#define CROWD (CONNECTIONS_MOST * 3 / 4)
#define PRESSED_WAITING_S 2
#define PRESSED_RECEIVING_S 5
/* A connection that has only just come gets its request in. */
#define DRAINING_WAITING_S 0.1

struct Client {
    LIST_ENTRY(Client) link;
    int socket;
    Phase phase;
    double since_s;
    bool is_cut;
};

struct Connections {
    pthread_mutex_t mutex;
    LIST_HEAD(, Client) clients;
    size_t count;
    double timeout_s;
};

Connections *connections_create(double timeout_s) {
    Connections *connections = allocated(calloc(1, sizeof *connections));
    pthread_mutex_init(&connections->mutex, NULL);
    connections->timeout_s = timeout_s;
    return connections;
}

void connections_destroy(Connections *connections) {
    pthread_mutex_destroy(&connections->mutex);
    free(connections);
}

Client *connections_add(Connections *connections, int socket) {
    Client *client = allocated(malloc(sizeof *client));
    *client = (Client){.socket = socket, .since_s = clock_seconds()};
    pthread_mutex_lock(&connections->mutex);
    LIST_INSERT_HEAD(&connections->clients, client, link);
    connections->count++;
    pthread_mutex_unlock(&connections->mutex);
    return client;
}

void connections_remove(Connections *connections, Client *client) {
    pthread_mutex_lock(&connections->mutex);
    LIST_REMOVE(client, link);
    connections->count--;
    pthread_mutex_unlock(&connections->mutex);
    free(client);
}

void connections_set_phase(Connections *connections, Client *client, Phase phase) {
    pthread_mutex_lock(&connections->mutex);
    client->phase = phase;
    client->since_s = clock_seconds();
    pthread_mutex_unlock(&connections->mutex);
}

size_t connections_cut_overdue(Connections *connections, Pressure pressure) {
    pthread_mutex_lock(&connections->mutex);
    bool is_crowded = connections->count > CROWD;
    const double limits_s[] = {
        [PHASE_WAITING] = fmin(connections->timeout_s, pressure.is_draining ? DRAINING_WAITING_S
                                                       : is_crowded         ? PRESSED_WAITING_S
                                                                            : INFINITY),
        [PHASE_RECEIVING] = fmin(BODY_TIMEOUTS * connections->timeout_s,
                                 is_crowded || pressure.is_short_of_memory ? PRESSED_RECEIVING_S : INFINITY),
        [PHASE_SERVING] = INFINITY,
    };
    double now_s = clock_seconds();
    size_t left = 0;
    for (Client *client = LIST_FIRST(&connections->clients); client; client = LIST_NEXT(client, link)) {
        if (!client->is_cut && now_s - client->since_s > limits_s[client->phase]) {
            shutdown(client->socket, SHUT_RDWR);
            client->is_cut = true;
        }
        left += !client->is_cut;
    }
    pthread_mutex_unlock(&connections->mutex);
    return left;
}
