#include "common/log.h"
#include "server/analyser/background.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/http/listener.h"
#include "server/http/server.h"

#define DEFAULT_ADDRESS "127.0.0.1:8470"
#define DEFAULT_POOL_SIZE 16
#define MOST_POOL_SIZE 1000
#define DEFAULT_RERUNS 4
#define MOST_RERUNS 1000

static bool serve_until_signal(const Listener *listener, const Service *service, Error *error) {
    sigset_t ending = database_hold_signals(); /* before any thread starts, so that none takes them */
    Background *background = background_start(service->store, error);
    if (!background)
        return false;
    struct MHD_Daemon *server = server_start(listener->fd, service, error);
    if (server) {
        log_info("Listening on %s", listener->url);
        int received = 0;
        sigwait(&ending, &received);
        log_info("Stopping.");
        server_stop(server);
    }
    background_stop(background);
    return server;
}

bool command_serve(const Settings *settings, Error *error) {
    const char *address = settings_get(settings, "listen");
    long long pool_size = DEFAULT_POOL_SIZE, reruns = DEFAULT_RERUNS;
    Listener listener;
    Database database = {0};
    /* The socket comes first, so that a port that is taken costs no start of a cluster. */
    bool ok = settings_get_number(settings, "pool-size", 1, MOST_POOL_SIZE, &pool_size, error) &&
              settings_get_number(settings, "reruns", 0, MOST_RERUNS, &reruns, error) &&
              listener_open(address ? address : DEFAULT_ADDRESS, &listener, error) &&
              database_open(settings, (size_t)pool_size, &database, error) &&
              serve_until_signal(&listener,
                                 &(Service){database.store, settings_is_on(settings, "public-read"), reruns},
                                 error);
    database_close(&database);
    return ok;
}
