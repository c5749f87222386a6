/* The agent's bandwidths and, on a GPU, its pinned transfers, against the yardstick's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/log.h"
#include "common/stats.h"
#include "tests/bench/sitting.h"

#define STARTS 10
/* A virtual machine's cores are moved about, which can halve their bandwidth between the halves of a pair.
 * So on a CPU every start has its pair. */
#define GPU_PAIRS 5
#define GPU_MOST_CV 0.001
#define CPU_LEAST_RATIO 0.95
#define CPU_BUFFER_MIB "512"
#define BANDWIDTHS 4
#define BANDWIDTH_NAMES "memory.read,memory.write,memory.copy,memory.triad"
#define TRANSFER_NAMES "transfer.to_device,transfer.to_host,transfer.bidirectional"

static const struct {
    const char *metric, *yardstick_line;
    double gpu_least_ratio;
} METRICS[] = {
    {"memory.read", "\nrd ", 0.995},
    {"memory.write", "\nwr ", 0.995},
    {"memory.copy", "\ncp ", 0.995},
    {"memory.triad", "\ntr ", 0.995},
    {"transfer.to_device", "\nto device, pinned ", 0.98},
    {"transfer.to_host", "\nto host, pinned ", 0.98},
    {"transfer.bidirectional", "\nboth, pinned ", 0.98},
};

typedef struct {
    Sitting *sitting;
    size_t count; /* of the metrics that apply */
    size_t pairs;
    char buffer_mib[24];
    double ours[COUNT_OF(METRICS)][STARTS], theirs[COUNT_OF(METRICS)][STARTS];
} Comparison;

/* A GPU gets the agent's own buffer size, and the yardstick is then given the same. */
static bool run_agent(Comparison *comparison, size_t start, Error *error) {
    bool is_gpu = comparison->sitting->is_gpu;
    json_t *run = sitting_run_agent(
        comparison->sitting,
        (char *[]){"--profile", "standard", "--only",
                   is_gpu && start < GPU_PAIRS ? BANDWIDTH_NAMES "," TRANSFER_NAMES : BANDWIDTH_NAMES,
                   is_gpu ? NULL : "--buffer-mib", CPU_BUFFER_MIB, NULL},
        error);
    if (!run)
        return false;
    for (size_t m = 0; m < comparison->count; m++)
        comparison->ours[m][start] = sitting_number(run, METRICS[m].metric, "value");
    snprintf(comparison->buffer_mib, sizeof comparison->buffer_mib, "%.0f",
             sitting_number(run, METRICS[0].metric, "buffer_bytes") / (double)MIB);
    json_decref(run);
    return true;
}

static bool run_yardstick(Comparison *comparison, size_t pair, Error *error) {
    Buffer output = {0};
    bool ok = sitting_capture((char *[]){comparison->sitting->yardstick, comparison->buffer_mib, NULL},
                              &output, error) &&
              (text_starts_with(output.data, text_field(comparison->sitting->device, "name")) ||
               fail(error, "the yardstick took another device: %s", output.data));
    for (size_t m = 0; ok && m < comparison->count; m++) {
        const char *line = strstr(output.data, METRICS[m].yardstick_line);
        comparison->theirs[m][pair] = line ? strtod(line + strlen(METRICS[m].yardstick_line), NULL) : 0;
        ok = comparison->theirs[m][pair] > 0 || fail(error, "the yardstick gave no %s", METRICS[m].metric);
    }
    buffer_free(&output);
    return ok;
}

static void report_metric(const Comparison *comparison, size_t m) {
    Sitting *sitting = comparison->sitting;
    const size_t pairs = comparison->pairs;
    double ratios[STARTS];
    for (size_t pair = 0; pair < pairs; pair++)
        ratios[pair] = comparison->ours[m][pair] / comparison->theirs[m][pair];
    double ratio = stats_median(ratios, pairs),
           least = sitting->is_gpu ? METRICS[m].gpu_least_ratio : CPU_LEAST_RATIO;
    printf("%-23s %9.1f %9.1f %7.4f  %6.4f - %6.4f  >= %.3f %-6s", METRICS[m].metric,
           stats_median(comparison->ours[m], pairs), stats_median(comparison->theirs[m], pairs), ratio,
           stats_quantile(ratios, pairs, 0), stats_quantile(ratios, pairs, 1), least,
           sitting_judge(sitting, ratio >= least));
    if (m < BANDWIDTHS) {
        double cv = stats_cv(comparison->ours[m], STARTS);
        printf(" %6.3f%%", 100 * cv);
        if (sitting->is_gpu)
            printf("  <= %g%% %s", 100 * GPU_MOST_CV, sitting_judge(sitting, cv <= GPU_MOST_CV));
    }
    putchar('\n');
}

bool bench_yardstick(Sitting *sitting, Error *error) {
    Comparison comparison = {.sitting = sitting,
                             .count = sitting->is_gpu ? COUNT_OF(METRICS) : BANDWIDTHS,
                             .pairs = sitting->is_gpu ? GPU_PAIRS : STARTS};
    if (!*sitting->yardstick) {
        puts("There is no yardstick. Name its source with: make bench-agent YARDSTICK=path/to/ceiling.c");
        return true;
    }
    /* The first start may tune, which would sit between the two halves of a pair. It is not counted. */
    if (!run_agent(&comparison, STARTS - 1, error))
        return false;
    for (size_t start = 0; start < STARTS; start++) {
        log_info("Against the yardstick: start %zu of %d.", start + 1, STARTS);
        if (!run_agent(&comparison, start, error) ||
            (start < comparison.pairs && !run_yardstick(&comparison, start, error)))
            return false;
    }
    printf("\nGB/s and ratio: medians of %zu alternating pairs, with buffers of %s MiB. CV: of %d process "
           "starts.\n",
           comparison.pairs, comparison.buffer_mib, STARTS);
    printf("%-23s %9s %9s %7s  %15s  %-15s %7s\n", "metric", "clfleet", "yardstick", "ratio", "its range",
           "target", "CV");
    for (size_t m = 0; m < comparison.count; m++)
        report_metric(&comparison, m);
    return true;
}
