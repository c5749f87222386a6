#include "agent/worker/harness/progress.h"

#include "common/os/clock.h"

#define PERIOD_S 0.1

static bool is_due(void) {
    static double sent_at_s;
    double now_s = clock_seconds();
    bool is_so = now_s >= sent_at_s + PERIOD_S;
    sent_at_s = is_so ? now_s : sent_at_s;
    return is_so;
}

void progress_stage(Stage stage) {
    event_send(&(Event){EVENT_PROGRESS, .stage = stage});
}

void progress_heartbeat(void) {
    if (is_due())
        event_send(&(Event){.kind = EVENT_HEARTBEAT});
}

void progress_sample(const Result *result, double work, double seconds) {
    if (is_due())
        event_send(&(Event){EVENT_SAMPLE, .sample = {result_value_of(result, work, seconds),
                                                     label_format("%s", result->metric->unit)}});
}
