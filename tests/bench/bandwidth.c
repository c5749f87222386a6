/* The agent's four bandwidths against the yardstick's, on the device that the yardstick takes: the first
 * GPU, else the first device. It is C so that it runs on a GPU machine with nothing installed.
 * Usage: bandwidth AGENT [YARDSTICK]. Exits 1 if a target is missed. See docs/performance.md. */
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "common/log.h"
#include "common/stats.h"
#include "common/text.h"

#define PAIRS 5
#define STARTS 10
#define GPU_LEAST_RATIO 0.995
#define GPU_MOST_CV 0.001
#define CPU_LEAST_RATIO 0.95
#define CPU_BUFFER_MIB "512"

static const struct {
    const char *metric, *yardstick_line;
} METRICS[] = {
    {"memory.read", "\nrd "}, {"memory.write", "\nwr "}, {"memory.copy", "\ncp "}, {"memory.triad", "\ntr "}};

#define METRIC_COUNT COUNT_OF(METRICS)

typedef struct {
    char *agent, *yardstick, *state_folder;
    bool is_gpu;
    char index[24], buffer_mib[24];
    char heading[1024]; /* how the yardstick's output starts on the same device */
    double ours[METRIC_COUNT][STARTS], theirs[METRIC_COUNT][PAIRS];
} Bench;

static bool capture(char **command, Buffer *output, Error *error) {
    int ends[2], status = 1;
    pid_t pid = 0;
    posix_spawn_file_actions_t actions;
    buffer_append_text(output, "");
    if (pipe(ends) != 0)
        return fail(error, "pipe: %m");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    bool started = posix_spawn(&pid, command[0], &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char chunk[4096];
    for (ssize_t size = 0; (size = read(ends[0], chunk, sizeof chunk)) > 0;)
        buffer_append(output, chunk, (size_t)size);
    close(ends[0]);
    return (started && waitpid(pid, &status, 0) == pid && status == 0) ||
           fail(error, "%s failed: %s", command[0], output->data);
}

static json_t *capture_json(char **command, Error *error) {
    Buffer output = {0};
    json_t *document = NULL;
    if (capture(command, &output, error) && !(document = json_loads(output.data, 0, NULL)))
        error_set(error, ERROR_FAILED, "%s did not print JSON", command[0]);
    buffer_free(&output);
    return document;
}

static bool choose_device(Bench *bench, Error *error) {
    json_t *devices = capture_json((char *[]){bench->agent, "devices", "--json", NULL}, error);
    if (!devices)
        return false;
    size_t index = 0;
    while (index < json_array_size(devices) &&
           !text_equal(text_field(json_array_get(devices, index), "type"), "gpu"))
        index++;
    bench->is_gpu = index < json_array_size(devices);
    const json_t *device = json_array_get(devices, bench->is_gpu ? index : 0);
    snprintf(bench->index, sizeof bench->index, "%zu", bench->is_gpu ? index : 0);
    snprintf(bench->heading, sizeof bench->heading, "%s, driver %s", text_field(device, "name"),
             text_field(device, "driver"));
    json_decref(devices);
    return true;
}

/* A GPU gets the agent's own buffer size, and the yardstick is then given the same. */
static bool run_agent(Bench *bench, size_t start, Error *error) {
    char *command[] = {bench->agent,
                       "run",
                       "--json",
                       "--no-upload",
                       "--profile",
                       "standard",
                       "--only",
                       "memory.read,memory.write,memory.copy,memory.triad",
                       "--device",
                       bench->index,
                       "--state-dir",
                       bench->state_folder,
                       bench->is_gpu ? NULL : "--buffer-mib",
                       CPU_BUFFER_MIB,
                       NULL};
    json_t *run = capture_json(command, error);
    if (!run)
        return false;
    for (size_t m = 0; m < METRIC_COUNT; m++) {
        const json_t *result = json_array_get(json_object_get(run, "results"), m);
        bench->ours[m][start] = json_number_value(json_object_get(result, "value"));
        snprintf(bench->buffer_mib, sizeof bench->buffer_mib, "%.0f",
                 json_number_value(json_object_get(result, "buffer_bytes")) / (double)MIB);
    }
    json_decref(run);
    return true;
}

static bool run_yardstick(Bench *bench, size_t pair, Error *error) {
    Buffer output = {0};
    bool ok =
        capture((char *[]){bench->yardstick, bench->buffer_mib, NULL}, &output, error) &&
        (text_starts_with(output.data, bench->heading) ||
         fail(error, "the yardstick took another device than %s; choose one driver with OCL_ICD_VENDORS",
              bench->heading));
    for (size_t m = 0; ok && m < METRIC_COUNT; m++) {
        const char *line = strstr(output.data, METRICS[m].yardstick_line);
        bench->theirs[m][pair] = line ? strtod(line + strlen(METRICS[m].yardstick_line), NULL) : 0;
        ok = bench->theirs[m][pair] > 0 || fail(error, "the yardstick gave no %s", METRICS[m].metric);
    }
    buffer_free(&output);
    return ok;
}

/* The first start tunes and is not counted: tuning would sit between the two halves of a pair. */
static bool measure(Bench *bench, Error *error) {
    log_info("%s: tuning", bench->heading);
    if (!run_agent(bench, 0, error))
        return false;
    for (size_t start = 0; start < STARTS; start++) {
        log_info("start %zu of %d", start + 1, STARTS);
        if (!run_agent(bench, start, error) || (start < PAIRS && !run_yardstick(bench, start, error)))
            return false;
    }
    return true;
}

static bool report_metric(const Bench *bench, size_t m) {
    double ratios[PAIRS];
    for (size_t pair = 0; pair < PAIRS; pair++)
        ratios[pair] = bench->ours[m][pair] / bench->theirs[m][pair];
    double ratio = stats_median(ratios, PAIRS), cv = stats_cv(bench->ours[m], STARTS);
    bool met = bench->is_gpu ? ratio >= GPU_LEAST_RATIO && cv <= GPU_MOST_CV : ratio >= CPU_LEAST_RATIO;
    printf("%-13s %9.1f %9.1f %7.4f  %6.4f - %6.4f %8.3f%%  %s\n", METRICS[m].metric,
           stats_median(bench->ours[m], PAIRS), stats_median(bench->theirs[m], PAIRS), ratio,
           stats_quantile(ratios, PAIRS, 0), stats_quantile(ratios, PAIRS, 1), 100 * cv,
           met ? "met" : "MISSED");
    return met;
}

static bool report(const Bench *bench, Error *error) {
    printf(
        "\n%s, %s MiB a buffer\nGB/s and ratio: medians of %d alternating pairs. CV: of %d process starts.\n",
        bench->heading, bench->buffer_mib, PAIRS, STARTS);
    if (bench->is_gpu)
        printf("Targets: a ratio of at least %g, a CV of at most %g%%.\n\n", GPU_LEAST_RATIO,
               100 * GPU_MOST_CV);
    else
        printf("Target: a ratio of at least %g.\n\n", CPU_LEAST_RATIO);
    printf("%-13s %9s %9s %7s  %15s %9s\n", "metric", "clfleet", "yardstick", "ratio", "its range", "CV");
    bool met = true;
    for (size_t m = 0; m < METRIC_COUNT; m++)
        met &= report_metric(bench, m);
    return met || fail(error, "a target was missed");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        puts("Skipped: there is no yardstick. Name its source with: make bench YARDSTICK=path/to/ceiling.c");
        return EXIT_SUCCESS;
    }
    char folder[] = P_tmpdir "/clfleet-bench-XXXXXX";
    Bench bench = {.agent = argv[1], .yardstick = argv[2], .state_folder = mkdtemp(folder)};
    Error error;
    bool ok = (bench.state_folder || fail(&error, "cannot create %s: %m", folder)) &&
              choose_device(&bench, &error) && measure(&bench, &error) && report(&bench, &error);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    fflush(stdout);
    if (!ok)
        log_error("%s", error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
