#include "agent/harness/evidence.h"

#include "agent/result.h"
#include "common/stats.h"

static json_t *describe_cold(const Evidence *evidence) {
    const Timing *cold = &evidence->cold;
    json_t *object = json_pack("{sf}", "by_host", evidence->work_per_launch / cold->host_s);
    if (evidence->samples.by_events && cold->event_s > 0)
        json_object_set_new(object, "by_events", json_real(evidence->work_per_launch / cold->event_s));
    return object;
}

static void add_notes(const Evidence *evidence, json_t *result) {
    if (!evidence->samples.by_events)
        result_add_note(result, "The driver's event times disagree with the host clock, so the host clock "
                                "was used. It includes the cost of a launch.");
    if (!evidence->warm_up.settled)
        result_add_note(result, "Timings were still changing when the time for warm-up ended.");
    if (evidence->tuning_cut_short)
        result_add_note(
            result,
            "Tuning ran out of time, so a faster shape may exist; try --retune with a longer --timeout.");
}

void evidence_add(const Evidence *evidence, json_t *shape, json_t *result) {
    static const char *const STOPS[] = {"converged", "budget", "sample_limit"};
    const Samples *samples = &evidence->samples;
    double rates[SAMPLER_MAX_SAMPLES];
    json_t *raw = json_array();
    for (size_t i = 0; i < samples->count; i++) {
        rates[i] = evidence->work_per_launch / samples->seconds[i];
        json_array_append_new(raw, json_real(rates[i]));
    }
    Summary summary = stats_summarise(rates, samples->count);
    json_object_set_new(shape, "cached", json_boolean(evidence->tuning_cached));
    json_object_update_new(result, json_pack("{sf sf sf sf}", "value", summary.median, "low", summary.low,
                                             "high", summary.high, "spread", summary.spread));
    json_object_set_new(result, "stopped", json_string(STOPS[samples->stop]));
    json_object_set_new(result, "timer", json_string(samples->by_events ? "events" : "host"));
    json_object_set_new(result, "cold", describe_cold(evidence));
    json_object_set_new(result, "warm_up",
                        json_pack("{sI sb}", "launches", (json_int_t)evidence->warm_up.launches, "settled",
                                  evidence->warm_up.settled));
    json_object_set_new(result, "tuning", shape);
    json_object_set_new(result, "launches_per_sample", json_integer((json_int_t)samples->burst_length));
    json_object_set_new(result, "samples", raw);
    add_notes(evidence, result);
}
