#include "agent/worker/harness/evidence.h"

#include <math.h>

void evidence_add_values(const double *values, size_t count, Result *result) {
    result->summary = stats_summarise(values, count);
    result_set_value(result, result->summary.median);
    for (size_t i = 0; i < count; i++)
        list_add(&result->samples, values[i]);
}

/* On a noisy device warm-up may never look settled, and yet leave no trend in the samples. */
static bool has_trend(const Samples *samples) {
    size_t half = samples->count / 2;
    Summary whole = stats_summarise(samples->seconds, samples->count);
    double change =
        stats_median(samples->seconds + half, samples->count - half) - stats_median(samples->seconds, half);
    return fabs(change) > whole.spread * whole.median;
}

void evidence_add(const Evidence *evidence, Result *result) {
    const Timing *cold = &evidence->cold;
    const Samples *samples = &evidence->samples;
    double values[SAMPLER_MAX_SAMPLES];
    for (size_t i = 0; i < samples->count; i++)
        values[i] = result_value_of(result, evidence->work, samples->seconds[i]);
    evidence_add_values(values, samples->count, result);
    result->sampling = (Sampling){
        samples->stop,
        samples->by_events,
        evidence->warm_up.settled,
        evidence->warm_up.launches,
        samples->burst_length,
        cold->launches ? result_value_of(result, evidence->work, cold->host_s) : 0,
        samples->by_events && cold->event_s > 0 ? result_value_of(result, evidence->work, cold->event_s) : 0};
    if (!evidence->warm_up.settled && has_trend(samples))
        result_add_note(result, "Timings were still changing when the time for warm-up ended.");
}
