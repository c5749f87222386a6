/* On an H100 or H200: the matrix units against their yardstick and cuBLASLt, and a product that is wrong. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/log.h"
#include "common/stats.h"
#include "tests/bench/sitting.h"

#define STARTS 5
#define MOST_RANGE 0.01
#define OF_YARDSTICK 0.99
#define OF_CUBLAS_ON_H200 0.98
#define OF_CUBLAS_ON_H100 0.96
#define YARDSTICK_LINE "wgmma by binary, random, bursts: "

/* In TFLOP/s, as clpeak 2.1 measured cuBLASLt on an H200. The first is held against the yardstick instead. */
static const struct {
    const char *metric;
    double cublas;
} METRICS[] = {{"matrix.fp16", 794},  {"matrix.bf16", 820}, {"matrix.tf32", 461},
               {"matrix.fp64", 65.8}, {"matrix.fp8", 1527}, {"matrix.int8", 1804}};

static bool run_yardstick(const Sitting *sitting, double *value, Error *error) {
    AUTO(Buffer) output = {0};
    if (!sitting_capture((char *[]){sitting->matrix_yardstick, NULL}, &output, error))
        return false;
    const char *line = strstr(output.data, YARDSTICK_LINE);
    *value = line ? strtod(line + strlen(YARDSTICK_LINE), NULL) : 0;
    return *value > 0 || fail(error, "the matrix yardstick gave no figure: %s", output.data);
}

static void report(Sitting *sitting, const char *metric, const double *ours, const char *whose, double theirs,
                   double least) {
    double median = stats_median(ours, STARTS),
           range = (stats_quantile(ours, STARTS, 1) - stats_quantile(ours, STARTS, 0)) / median;
    printf("%-12s %8.1f %8.1f %-9s %7.4f  >= %.2f %-6s", metric, median, theirs, whose, median / theirs,
           least, sitting_judge(sitting, median >= least * theirs));
    printf(" %6.2f%%  < %g%% %s\n", 100 * range, 100 * MOST_RANGE,
           sitting_judge(sitting, range < MOST_RANGE));
}

/* The fake driver passes all on to the real one, and changes only the kernel's source. */
static void try_fault(Sitting *sitting, const char *fault) {
    AUTO_FREE char *library = text_format("FAKE_DRIVER_REAL=%s", text_field(sitting->device, "library")),
                   *chosen = text_format("FAKE_DRIVER_FAULT=%s", fault),
                   *vendors = text_format("OCL_ICD_VENDORS=%s", sitting->fake_driver);
    AUTO(Buffer) output = {0};
    Error expected;
    bool has_passed = sitting_capture(
        (char *[]){"env", "-u", "OCL_ICD_FILENAMES", library, chosen, vendors, sitting->agent, "run",
                   "--json", "--no-upload", "--state-dir", sitting->state_folder, "--only", "matrix.*", NULL},
        &output, &expected);
    AUTO(json_t) *run = json_loads(output.data, JSON_DISABLE_EOF_CHECK, NULL);
    size_t caught = 0;
    for (size_t m = 0; m < COUNT_OF(METRICS); m++) {
        const json_t *result = sitting_result(run, METRICS[m].metric);
        caught += text_equal(text_field(result, "status"), "failed") &&
                  text_equal(text_field(result, "reason_code"), "wrong_result") &&
                  !json_object_get(result, "value");
    }
    printf("With %s, %zu of %zu metrics fail and have no value  %s\n", fault, caught, COUNT_OF(METRICS),
           sitting_judge(sitting, !has_passed && caught == COUNT_OF(METRICS)));
}

bool bench_matrix(Sitting *sitting, Error *error) {
    const char *model = text_field(sitting->device, "model");
    double ours[COUNT_OF(METRICS)][STARTS], theirs[STARTS];
    if (!strstr(model, "H100") && !strstr(model, "H200"))
        return true;
    if (!*sitting->matrix_yardstick)
        return fail(error, "name the matrix yardstick's source with MATRIX_YARDSTICK=path/to/matrix.c");
    for (size_t start = 0; start < STARTS; start++) {
        log_info("The matrix units: start %zu of %d.", start + 1, STARTS);
        AUTO(json_t) *run = sitting_run_agent(sitting, (char *[]){"--only", "matrix.*", NULL}, error);
        if (!run || !run_yardstick(sitting, &theirs[start], error))
            return false;
        for (size_t m = 0; m < COUNT_OF(METRICS); m++)
            ours[m][start] = sitting_number(run, METRICS[m].metric, "value") / 1000;
    }
    printf("\nTFLOP/s or TOP/s: medians of %d starts, in turn with the yardstick's.\n%-12s %8s %8s %-9s %7s  "
           "%-14s %7s\n",
           STARTS, "metric", "clfleet", "other", "which", "ratio", "target", "range");
    report(sitting, METRICS[0].metric, ours[0], "yardstick", stats_median(theirs, STARTS), OF_YARDSTICK);
    for (size_t m = 1; m < COUNT_OF(METRICS); m++)
        report(sitting, METRICS[m].metric, ours[m], "cuBLASLt", METRICS[m].cublas,
               strstr(model, "H200") ? OF_CUBLAS_ON_H200 : OF_CUBLAS_ON_H100);
    try_fault(sitting, "one-wrong-product");
    try_fault(sitting, "all-wrong-products");
    return true;
}
