/* Every metric of an earlier agent against this one's, so that a faster run cannot cost accuracy unseen. */
#include <stdio.h>

#include "common/os/clock.h"
#include "common/os/log.h"
#include "common/stats.h"
#include "tests/bench/sitting.h"

#define PAIRS 5
#define LEAST_RATIO 0.997

/* Higher is better. */
static void speeds_of(const json_t *runs, const json_t *result, double *speeds) {
    for (size_t i = 0; i < PAIRS; i++) {
        double value = sitting_number(json_array_get(runs, i), text_field(result, "metric"), "value");
        speeds[i] = value > 0 && text_equal(text_field(result, "better"), "lower") ? 1 / value : value;
    }
}

/* Where the two agents' runs overlap, a shortfall is neither shown nor ruled out. */
static void report(Sitting *sitting, const json_t *result, const json_t *our_runs, const json_t *their_runs) {
    double ours[PAIRS], theirs[PAIRS];
    speeds_of(our_runs, result, ours);
    speeds_of(their_runs, result, theirs);
    double earlier = stats_median(theirs, PAIRS), ratio = stats_median(ours, PAIRS) / earlier;
    bool is_open = ratio < LEAST_RATIO && stats_quantile(ours, PAIRS, 1) >= stats_quantile(theirs, PAIRS, 0);
    printf("%-28s %7.4f  %6.4f - %6.4f  %6.4f - %6.4f  %s\n", text_field(result, "metric"), ratio,
           stats_quantile(ours, PAIRS, 0) / earlier, stats_quantile(ours, PAIRS, 1) / earlier,
           stats_quantile(theirs, PAIRS, 0) / earlier, stats_quantile(theirs, PAIRS, 1) / earlier,
           is_open ? "too noisy to tell" : sitting_judge(sitting, ratio >= LEAST_RATIO));
}

static bool add_run(const Sitting *sitting, json_t *runs, double *seconds, Error *error) {
    double start_s = clock_seconds();
    bool ok = json_array_append_new(runs, sitting_run_agent(sitting, (char *[]){NULL}, error)) == 0;
    *seconds = clock_seconds() - start_s;
    return ok;
}

bool bench_earlier(Sitting *sitting, Error *error) {
    if (!*sitting->earlier_agent)
        return true;
    AUTO_FREE char *folder = text_format("%s/earlier", sitting->state_folder);
    const Sitting earlier = {
        .agent = sitting->earlier_agent, .state_folder = folder, .device = sitting->device};
    AUTO(json_t) *ours = json_array(), *theirs = json_array();
    double tuning_s = 0, our_s[PAIRS], their_s[PAIRS];
    log_info("Tuning the earlier agent.");
    if (!add_run(&earlier, theirs, &tuning_s, error))
        return false;
    json_array_clear(theirs);
    for (size_t pair = 0; pair < PAIRS; pair++)
        if (!add_run(sitting, ours, &our_s[pair], error) || !add_run(&earlier, theirs, &their_s[pair], error))
            return false;
    printf("\nThe earlier agent tuned in %.1f s, and then took %.1f s a run against %.1f s.\n"
           "Speed over its median, in %d alternating pairs; the target is %g.\n%-28s %7s  %15s  %15s\n",
           tuning_s, stats_median(their_s, PAIRS), stats_median(our_s, PAIRS), PAIRS, LEAST_RATIO, "metric",
           "median", "range", "earlier range");
    const json_t *results = json_object_get(json_array_get(theirs, 0), "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (json_object_get(json_array_get(results, i), "value"))
            report(sitting, json_array_get(results, i), ours, theirs);
    return true;
}
