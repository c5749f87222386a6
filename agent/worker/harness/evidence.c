#include "agent/worker/harness/evidence.h"

#include <math.h>

#include "agent/shared/result.h"
#include "common/stats.h"
#include "common/text.h"

static double value_of(const Evidence *evidence, const json_t *result, double seconds) {
    return text_equal(text_field(result, "better"), "lower") ? seconds / evidence->work
                                                             : evidence->work / seconds;
}

static json_t *describe_cold(const Evidence *evidence, const json_t *result) {
    const Timing *cold = &evidence->cold;
    json_t *object = json_pack("{sf}", "by_host", value_of(evidence, result, cold->host_s));
    if (evidence->samples.by_events && cold->event_s > 0)
        json_object_set_new(object, "by_events", json_real(value_of(evidence, result, cold->event_s)));
    return object;
}

void evidence_add_values(const double *values, size_t count, json_t *result) {
    Summary summary = stats_summarise(values, count);
    json_t *raw = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(raw, json_real(values[i]));
    result_set_value(result, summary.median);
    if (count >= STATS_LEAST_FOR_INTERVAL)
        json_object_update_new(result, json_pack("{sf sf sf}", "low", summary.low, "high", summary.high,
                                                 "spread", summary.spread));
    json_object_set_new(result, "samples", raw);
}

/* On a noisy device warm-up may never look settled, and yet leave no trend in the samples. */
static bool has_trend(const Samples *samples) {
    size_t half = samples->count / 2;
    Summary whole = stats_summarise(samples->seconds, samples->count);
    double change =
        stats_median(samples->seconds + half, samples->count - half) - stats_median(samples->seconds, half);
    return fabs(change) > whole.spread * whole.median;
}

void evidence_add(const Evidence *evidence, json_t *result) {
    static const char *const STOPS[] = {"converged", "budget", "sample_limit"};
    const Samples *samples = &evidence->samples;
    double values[SAMPLER_MAX_SAMPLES];
    for (size_t i = 0; i < samples->count; i++)
        values[i] = value_of(evidence, result, samples->seconds[i]);
    evidence_add_values(values, samples->count, result);
    json_object_set_new(result, "stopped", json_string(STOPS[samples->stop]));
    json_object_set_new(result, "timer", json_string(samples->by_events ? "events" : "host"));
    if (evidence->cold.launches)
        json_object_set_new(result, "cold", describe_cold(evidence, result));
    json_object_set_new(result, "warm_up",
                        json_pack("{sI sb}", "launches", (json_int_t)evidence->warm_up.launches, "settled",
                                  evidence->warm_up.settled));
    json_object_set_new(result, "launches_per_sample", json_integer((json_int_t)samples->burst_length));
    if (!evidence->warm_up.settled && has_trend(samples))
        result_add_note(result, "Timings were still changing when the time for warm-up ended.");
}
