/* How the server and the fleet are, for a load balancer and for Prometheus. */
#include <string.h>
#include <unistd.h>

#include "common/os/files.h"
#include "server/export/prometheus.h"
#include "server/handlers/handlers.h"
#include "server/handlers/routes.h"
#include "server/http/stream.h"

#define HEALTH_PATIENCE_S 3

Reply handle_health(const Request *request) {
    Error error;
    store_set_patience(HEALTH_PATIENCE_S);
    if (!store_execute(request->service->store, "try_writing", NO_PARAMETERS, &error))
        return reply_error(&error);
    return reply_json(MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}

static void report_memory(Buffer *text) {
    AUTO(Buffer) pages = {0};
    if (file_read("/proc/self/statm", 256, &pages, &(Error){0}))
        prometheus_gauge(text, "process_resident_memory_bytes", "The server's resident memory.",
                         strtod(pages.data + strcspn(pages.data, " "), NULL) * (double)sysconf(_SC_PAGESIZE));
}

static void report_process(const Service *service, Buffer *text) {
    GateCounts pool = store_count(service->store);
    prometheus_begin(text, "clfleet_build_info", "gauge", "The server's version.");
    buffer_append_text(text, "clfleet_build_info{version=\"" CLFLEET_VERSION "\"} 1\n");
    report_memory(text);
    prometheus_gauge(text, "clfleet_http_connections", "Open connections.", (double)service->connections);
    prometheus_gauge(text, "clfleet_uploads_waiting", "Signed requests that wait for their turn.",
                     (double)gate_count(service->writers).waiting);
    prometheus_gauge(text, "clfleet_pool_size", "The most connections to the database.",
                     (double)service->pool_size);
    prometheus_gauge(text, "clfleet_pool_in_use", "Connections to the database that are in use.",
                     (double)pool.inside);
    prometheus_gauge(text, "clfleet_pool_waiting", "Queries that wait for a connection.",
                     (double)pool.waiting);
    routes_report(text);
}

static bool report_database(const Service *service, Buffer *text, Error *error) {
    static const char *const GAUGES[][2] = {
        {"clfleet_analysis_waiting_devices", "Devices with runs that are not analysed yet."},
        {"clfleet_analysis_delay_seconds", "How long the oldest of those runs has waited."},
        {"clfleet_analysis_timestamp_seconds",
         "The start of the last review; there is one every five minutes at least."},
        {"clfleet_analysis_troubles",
         "Reasons why the findings may be out of date, such as a model that is set aside."},
        {"clfleet_hosts_enrolled", "Hosts with a live key."},
        {"clfleet_hosts_troubled", "Hosts whose agent reports a trouble."},
        {"clfleet_tokens_expiring", "Tokens that were used in the last week and end within two."},
        {"clfleet_alerts_waiting", "Alerts that one of this server's destinations has not taken yet."},
    };
    AUTO(Buffer) digests = {0};
    buffer_append_text(&digests, "{none");
    for (size_t i = 0; i < service->destinations.count; i++)
        buffer_format(&digests, ",%s", service->destinations.items[i].digest.hex);
    buffer_append_text(&digests, "}");
    AUTO(Rows) *rows = store_query(service->store, "gauge_server", PARAMETERS(digests.data), error);
    for (size_t i = 0; rows && i < COUNT_OF(GAUGES); i++)
        prometheus_gauge(text, GAUGES[i][0], GAUGES[i][1], rows_number(rows, 0, i));
    return rows;
}

Reply handle_metrics(const Request *request) {
    AUTO(Buffer) text = {0};
    Error error;
    report_process(request->service, &text);
    return report_database(request->service, &text, &error)
               ? stream_reply(request, SHEETS_OF_METRICS, "text/plain; version=0.0.4; charset=utf-8",
                              text.data)
               : reply_error(&error);
}
