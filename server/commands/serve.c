#include "common/os/log.h"
#include "server/alerts/courier.h"
#include "server/analyser/background.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/http/listener.h"
#include "server/http/server.h"
#include "server/upkeep/retention.h"

#define DEFAULT_ADDRESS "127.0.0.1:8470"

typedef LIST_OF(Chore *) Chores;

typedef struct {
    Service service;
    Listener listener;
    Database database;
    Background background;
    Retention retention;
    Courier *couriers;
    Chores chores, deliveries;
} Serving;

static bool start(Chores *chores, Duty duty, Error *error) {
    Chore *chore = chore_start(duty, error);
    if (chore)
        list_add(chores, chore);
    return chore;
}

/* Webhooks come before analysis, so that they miss nothing of its first pass. */
static bool start_chores(Serving *serving, Error *error) {
    Service *service = &serving->service;
    serving->couriers = array_of(Courier, service->webhooks.count);
    for (size_t i = 0; i < service->webhooks.count; i++) {
        Courier *courier = &serving->couriers[i];
        *courier = (Courier){.store = service->store, .webhook = &service->webhooks.items[i]};
        if (!courier_register(courier, error) || !start(&serving->deliveries, courier_duty(courier), error))
            return false;
    }
    serving->background = (Background){.store = service->store, .writers = service->writers};
    serving->retention.store = service->store;
    return start(&serving->chores, background_duty(&serving->background), error) &&
           start(&serving->chores, retention_duty(&serving->retention), error) &&
           (!serving->database.cluster ||
            start(&serving->chores, cluster_duty(serving->database.cluster), error));
}

static void for_each(const Chores *chores, void (*act)(Chore *chore)) {
    for (size_t i = 0; i < chores->count; i++)
        act(chores->items[i]);
}

/* Requests and a webhook's message get time to end. A pass of analysis can take minutes, and is simply broken
 * off. */
static void wind_up(Serving *serving, Server *server) {
    for_each(&serving->deliveries, chore_dismiss);
    if (server)
        server_drain(server);
    for_each(&serving->chores, chore_dismiss);
    for (size_t i = 0; i < serving->deliveries.count; i++)
        chore_await(serving->deliveries.items[i], WEBHOOK_TIMEOUT_S + 1);
    store_interrupt(serving->service.store);
    if (server)
        server_stop(server);
    for_each(&serving->deliveries, chore_stop);
    for_each(&serving->chores, chore_stop);
    free(serving->deliveries.items);
    free(serving->chores.items);
    free(serving->couriers);
}

static bool serve_until_signal(Serving *serving, Error *error) {
    sigset_t ending = database_hold_signals(); /* before any thread starts, so that none takes them */
    serving->service.store = serving->database.store;
    Server *server =
        start_chores(serving, error) ? server_start(serving->listener.fd, &serving->service, error) : NULL;
    bool ok = server;
    if (ok) {
        log_info("Listening on %s://%s", serving->service.certificate ? "https" : "http",
                 serving->listener.address);
        int received = 0;
        sigwait(&ending, &received);
        log_info("Stopping.");
    }
    wind_up(serving, server);
    return ok;
}

bool command_serve(const Settings *settings, Error *error) {
    const char *address = settings_get(settings, "listen");
    Serving serving = {0};
    /* The socket comes first, so that a port that is taken costs no start of a cluster. */
    bool ok = service_configure(&serving.service, settings, error) &&
              retention_read(&serving.retention, settings, error) &&
              listener_open(address ? address : DEFAULT_ADDRESS, &serving.listener, error) &&
              database_open(settings, serving.service.pool_size, &serving.database, error) &&
              serve_until_signal(&serving, error);
    database_close(&serving.database);
    service_free(&serving.service);
    return ok;
}
