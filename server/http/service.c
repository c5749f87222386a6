#include "server/http/service.h"

#include "common/documents/document.h"

#define DEFAULT_POOL_SIZE 16
#define DEFAULT_RERUNS 4
#define DEFAULT_HOST_RATE 600
#define DEFAULT_CLIENT_TIMEOUT_S 30
#define DEFAULT_DATABASE_TIMEOUT_S 10
#define WRITERS_A_CONNECTION 4 /* since runs go together */
#define MOST_VIEWERS 4

static bool read_tls(Service *service, const Settings *settings, Error *error) {
    const char *certificate = settings_get(settings, "tls-cert"), *key = settings_get(settings, "tls-key");
    if (!certificate != !key)
        return fail_invalid(error, "TLS needs both 'tls-cert' and 'tls-key'");
    return !certificate || (service->certificate = certificate_load(certificate, key, error));
}

static bool read_proxies(Networks *proxies, const Settings *settings, Error *error) {
    const char *text = NULL;
    for (size_t i = 0; (text = settings_get_nth(settings, "trusted-proxy", i)); i++)
        if (!address_add_networks(proxies, text, error))
            return fail_within(error, "'trusted-proxy'");
    return true;
}

bool service_configure(Service *service, const Settings *settings, Error *error) {
    long long pool_size = DEFAULT_POOL_SIZE, host_rate = DEFAULT_HOST_RATE;
    *service = (Service){.public_read = settings_is_on(settings, "public-read"),
                         .reruns = DEFAULT_RERUNS,
                         .client_timeout_s = DEFAULT_CLIENT_TIMEOUT_S,
                         .database_timeout_s = DEFAULT_DATABASE_TIMEOUT_S};
    if (!settings_get_number(settings, "pool-size", 1, 1000, &pool_size, error) ||
        !settings_get_number(settings, "reruns", 0, 1000, &service->reruns, error) ||
        !settings_get_number(settings, "host-rate", 0, 1000000, &host_rate, error) ||
        !settings_get_number(settings, "client-timeout", 1, 3600, &service->client_timeout_s, error) ||
        !settings_get_number(settings, "database-timeout", 1, 3600, &service->database_timeout_s, error) ||
        !read_tls(service, settings, error) || !read_proxies(&service->proxies, settings, error) ||
        !sign_on_configure(&service->sign_on, settings, &service->proxies, error) ||
        !destinations_read(&service->destinations, settings, error))
        return false;
    service->pool_size = (size_t)pool_size;
    service->guard = guard_create(host_rate);
    service->writers = gate_create(DOCUMENT_MAX_BYTES);
    size_t connections = max_u64(service->pool_size / 2, 1);
    service->lanes = intake_create_lanes(connections);
    service->writer_weight = DOCUMENT_MAX_BYTES / (connections * WRITERS_A_CONNECTION);
    service->viewers = gate_create(MOST_VIEWERS);
    return true;
}

void service_free(Service *service) {
    certificate_free(service->certificate);
    free(service->proxies.items);
    sign_on_free(&service->sign_on);
    destinations_free(&service->destinations);
    guard_destroy(service->guard);
    gate_destroy(service->writers);
    gate_destroy(service->viewers);
    intake_destroy_lanes(&service->lanes);
}
