#include "common/os/log.h"
#include "server/alerts/sender.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/handlers/routes.h"
#include "server/http/listener.h"
#include "server/http/server.h"
#include "server/refresh/background.h"
#include "server/upkeep/retention.h"

#define DEFAULT_ADDRESS "127.0.0.1:8470"
#define CERTIFICATE_POLL_S 1

typedef LIST_OF(Periodic *) Periodics;

typedef struct {
    Service service;
    Listener listener;
    Cluster *cluster; /* NULL with --database */
    Background news, bulk, reviews;
    Retention retention;
    Sender *senders;
    Periodics tasks, deliveries;
} Serving;

static bool start(Periodics *tasks, Task task, Error *error) {
    Periodic *periodic = periodic_start(task, error);
    if (periodic)
        list_add(tasks, periodic);
    return periodic;
}

static bool renew_certificate(void *certificate, Error *error) {
    return certificate_renew(certificate, error);
}

/* Destinations come before analysis, so that they miss nothing of its first pass. */
static bool start_tasks(Serving *serving, Error *error) {
    Service *service = &serving->service;
    serving->senders = array_of(Sender, service->destinations.count);
    for (size_t i = 0; i < service->destinations.count; i++) {
        Sender *sender = &serving->senders[i];
        *sender = (Sender){.store = service->store, .destination = &service->destinations.items[i]};
        if (!sender_register(sender, error) || !start(&serving->deliveries, sender_task(sender), error))
            return false;
    }
    serving->news = serving->bulk = serving->reviews =
        (Background){.store = service->store, .writers = service->writers};
    serving->retention.store = service->store;
    return start(&serving->tasks, background_news_task(&serving->news), error) &&
           start(&serving->tasks, background_bulk_task(&serving->bulk), error) &&
           start(&serving->tasks, background_review_task(&serving->reviews), error) &&
           start(&serving->tasks, background_watch_task(service->store), error) &&
           start(&serving->tasks, retention_task(&serving->retention), error) &&
           (!service->certificate || start(&serving->tasks,
                                           (Task){"renewing the certificate", CERTIFICATE_POLL_S,
                                                  renew_certificate, service->certificate},
                                           error)) &&
           (!serving->cluster || start(&serving->tasks, cluster_task(serving->cluster), error));
}

static void for_each(const Periodics *tasks, void (*act)(Periodic *periodic)) {
    for (size_t i = 0; i < tasks->count; i++)
        act(tasks->items[i]);
}

/* Requests and a destination's message get time to end. A review can take minutes, and is simply broken
 * off. */
static void wind_up(Serving *serving, Server *server) {
    for_each(&serving->deliveries, periodic_cancel);
    if (server)
        server_drain(server);
    for_each(&serving->tasks, periodic_cancel);
    for (size_t i = 0; i < serving->deliveries.count; i++)
        periodic_await(serving->deliveries.items[i], DESTINATION_TIMEOUT_S + 1);
    store_interrupt(serving->service.store);
    if (server)
        server_stop(server);
    for_each(&serving->deliveries, periodic_stop);
    for_each(&serving->tasks, periodic_stop);
    free(serving->deliveries.items);
    free(serving->tasks.items);
    free(serving->senders);
}

static bool serve_until_signal(Serving *serving, Error *error) {
    sigset_t ending = database_hold_signals(); /* before any thread starts, so that none takes them */
    Server *server = start_tasks(serving, error)
                         ? server_start(serving->listener.fd, &serving->service, routes_dispatch, error)
                         : NULL;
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
              (serving.service.store = database_open_pool(settings, serving.service.pool_size, error));
    serving.cluster = ok ? database_reach(settings, error)->cluster : NULL;
    ok = ok && serve_until_signal(&serving, error);
    service_free(&serving.service);
    return ok;
}
