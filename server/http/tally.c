#include "server/http/tally.h"

#include <inttypes.h>
#include <math.h>

#include "server/export/prometheus.h"

#define FIRST_STATUS 200U
#define REQUESTS "clfleet_http_requests_total"
#define TIMES "clfleet_http_request_duration_seconds"

static const struct {
    double seconds;
    const char *label;
} BOUNDS[TALLY_BUCKETS] = {{0.01, "0.01"}, {0.05, "0.05"}, {0.2, "0.2"},
                           {1, "1"},       {5, "5"},       {INFINITY, "+Inf"}};

void tally_add(Tally *tally, unsigned status, double seconds) {
    size_t bucket = 0;
    while (seconds > BOUNDS[bucket].seconds)
        bucket++;
    tally->by_time[bucket]++;
    tally->by_status[min_u64(status - FIRST_STATUS, TALLY_STATUSES - 1)]++;
    tally->microseconds += (uint64_t)(seconds * 1e6);
}

static void report_times(const TallyOfRoute *route, Buffer *text) {
    AUTO_FREE char *labels = text_format("method=\"%s\",route=\"%s\"", route->method, route->pattern);
    uint64_t count = 0;
    for (size_t i = 0; i < TALLY_BUCKETS; i++) {
        count += route->tally->by_time[i];
        buffer_format(text, TIMES "_bucket{%s,le=\"%s\"} %" PRIu64 "\n", labels, BOUNDS[i].label, count);
    }
    buffer_format(text, TIMES "_sum{%s} %.6f\n" TIMES "_count{%s} %" PRIu64 "\n", labels,
                  (double)route->tally->microseconds / 1e6, labels, count);
}

void tally_report(const TallyOfRoute *routes, size_t count, Buffer *text) {
    prometheus_begin(text, REQUESTS, "counter", "Requests answered, by route and status.");
    for (const TallyOfRoute *route = routes; route < routes + count; route++)
        for (unsigned i = 0; i < TALLY_STATUSES; i++)
            if (route->tally->by_status[i] > 0)
                buffer_format(text, REQUESTS "{method=\"%s\",route=\"%s\",status=\"%u\"} %" PRIu64 "\n",
                              route->method, route->pattern, FIRST_STATUS + i,
                              (uint64_t)route->tally->by_status[i]);
    prometheus_begin(text, TIMES, "histogram", "Time from a whole request to the start of its reply.");
    for (const TallyOfRoute *route = routes; route < routes + count; route++)
        report_times(route, text);
}
