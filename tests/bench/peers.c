/* The whole set against each peer's best figure, and the time that a run takes. */
#include <stdio.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/log.h"
#include "common/stats.h"
#include "tests/bench/readings.h"
#include "tests/bench/sitting.h"

#define RUNS 3
#define GPU_FIRST_RUN_S 30
#define CPU_FIRST_RUN_S 90
#define LEVEL 0.997
#define LEAST_REDUCTION_SHARE 0.97

/* The least ratio to the best peer; 0 for no target. */
static const struct {
    const char *metric;
    double on_gpu, on_cpu;
} METRICS[] = {
    {"memory.read", 0, 0},      {"memory.write", 0, 0}, {"memory.copy", 0, 0},   {"memory.triad", 0, 0},
    {"memory.local", LEVEL, 0}, {"memory.image", 0, 0}, {"compute.fp16", 0, 0},  {"compute.fp32", LEVEL, 2},
    {"compute.fp64", LEVEL, 0}, {"compute.int8", 0, 0}, {"compute.int16", 0, 0}, {"compute.int32", LEVEL, 0},
    {"compute.int64", 0, 0},
};

static const struct {
    char *profile;
    double gpu_most_s, cpu_most_s;
} PROFILES[] = {{"quick", 3, 15}, {"standard", 12, 60}};

typedef struct {
    double value;
    const char *peer;
} Best;

static double median_of(const json_t *runs, const char *metric) {
    double values[RUNS];
    for (size_t i = 0; i < RUNS; i++)
        values[i] = sitting_number(json_array_get(runs, i), metric, "value");
    return stats_median(values, RUNS);
}

/* `runs` is left with the last profile's. */
static bool time_profiles(Sitting *sitting, json_t *runs, Error *error) {
    for (size_t p = 0; p < COUNT_OF(PROFILES); p++) {
        double seconds[RUNS], most_s = sitting->is_gpu ? PROFILES[p].gpu_most_s : PROFILES[p].cpu_most_s;
        json_array_clear(runs);
        for (size_t i = 0; i < RUNS; i++) {
            double start_s = clock_seconds();
            if (json_array_append_new(
                    runs, sitting_run_agent(sitting, (char *[]){"--profile", PROFILES[p].profile, NULL},
                                            error)) != 0)
                return false;
            seconds[i] = clock_seconds() - start_s;
        }
        double median_s = stats_median(seconds, RUNS);
        printf("%-23s %9.1f s (%.1f - %.1f)  <= %g s %s\n", PROFILES[p].profile, median_s,
               stats_quantile(seconds, RUNS, 0), stats_quantile(seconds, RUNS, 1), most_s,
               sitting_judge(sitting, median_s <= most_s));
    }
    return true;
}

static bool run_peer(char *peer, Best *bests, Error *error) {
    Buffer output = {0};
    double start_s = clock_seconds();
    bool ok = sitting_capture((char *[]){peer, NULL}, &output, error), has_figure = false;
    for (size_t m = 0; ok && m < COUNT_OF(METRICS); m++) {
        double value = readings_best(output.data, METRICS[m].metric);
        has_figure |= value > 0;
        if (value > bests[m].value)
            bests[m] = (Best){value, basename(peer)};
    }
    printf("%-23s %9.1f s\n", basename(peer), clock_seconds() - start_s);
    buffer_free(&output);
    return ok && (has_figure || fail(error, "%s printed no figure in a form that is known here", peer));
}

static void report(Sitting *sitting, const json_t *runs, const Best *bests) {
    printf("\nMedians of %d standard runs, against the best figure of any peer.\n%-23s %9s %9s %7s  %s\n",
           RUNS, "metric", "clfleet", "peer", "ratio", "which");
    for (size_t m = 0; m < COUNT_OF(METRICS); m++) {
        double ours = median_of(runs, METRICS[m].metric),
               least = sitting->is_gpu ? METRICS[m].on_gpu : METRICS[m].on_cpu;
        printf("%-23s %9.1f ", METRICS[m].metric, ours);
        if (bests[m].peer)
            printf("%9.1f %7.4f  %-18s", bests[m].value, ours / bests[m].value, bests[m].peer);
        else
            printf("no peer measures it");
        if (bests[m].peer && least > 0)
            printf(" >= %.3f %s", least, sitting_judge(sitting, ours >= least * bests[m].value));
        putchar('\n');
    }
    double sum = median_of(runs, "reduction.sum"), read = median_of(runs, "memory.read");
    printf("%-23s %9.1f %9.1f %7.4f  %-18s", "reduction.sum", sum, read, sum / read, "own memory.read");
    if (sitting->is_gpu)
        printf(" >= %.3f %s", LEAST_REDUCTION_SHARE,
               sitting_judge(sitting, sum >= LEAST_REDUCTION_SHARE * read));
    putchar('\n');
}

bool bench_peers(Sitting *sitting, char **peers, Error *error) {
    Best bests[COUNT_OF(METRICS)] = {0};
    json_t *runs = json_array();
    double start_s = clock_seconds();
    log_info("Tuning the whole set.");
    bool ok = json_array_append_new(
                  runs, sitting_run_agent(sitting, (char *[]){"--profile", "standard", NULL}, error)) == 0;
    double first_s = clock_seconds() - start_s, most_s = sitting->is_gpu ? GPU_FIRST_RUN_S : CPU_FIRST_RUN_S;
    printf("\nWall time: of the first run, with nothing tuned or compiled, and the median of %d later ones.\n"
           "%-23s %9.1f s  <= %g s %s\n",
           RUNS, "standard, the first", first_s, most_s, sitting_judge(sitting, ok && first_s <= most_s));
    ok = ok && time_profiles(sitting, runs, error);
    for (; ok && *peers; peers++)
        if (!run_peer(*peers, bests, error))
            log_error("comparison %s: %s", sitting_judge(sitting, false), error->message);
    if (ok)
        report(sitting, runs, bests);
    json_decref(runs);
    return ok;
}
