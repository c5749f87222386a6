/* On an NVIDIA GPU: the health readings against nvidia-smi's during the same run, and a GPU that is busy. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/list.h"
#include "common/os/clock.h"
#include "common/os/files.h"
#include "common/stats.h"
#include "tests/bench/sitting.h"

#define START_S 4 /* for the other job to reach the GPU */

/* In the order of the query. nvidia-smi samples at other instants, hence the slack. */
static const struct {
    const char *name, *query;
    double quantile, slack;
} READINGS[] = {
    {"temperature_c", "temperature.gpu", 1, 2},
    {"clock_mhz", "clocks.sm", 0.5, 45},
    {"max_clock_mhz", "clocks.max.sm", 1, 0},
    {"memory_clock_mhz", "clocks.mem", 0.5, 0},
    {"max_memory_clock_mhz", "clocks.max.mem", 1, 0},
    {"power_w", "power.draw", 1, 20},
    {"power_limit_w", "enforced.power.limit", 1, 0.1},
    {"pcie_generation", "pcie.link.gen.current", 1, 0},
    {"pcie_max_generation", "pcie.link.gen.max", 1, 0},
    {"pcie_width", "pcie.link.width.current", 1, 0},
    {"pcie_max_width", "pcie.link.width.max", 1, 0},
    {"ecc_uncorrected", "ecc.errors.uncorrected.volatile.total", 1, 0},
    {"ecc_corrected", "ecc.errors.corrected.volatile.total", 1, 0},
};

/* Gives 0 if it cannot be started. */
static pid_t start_beside(char **command, const char *output_path) {
    posix_spawn_file_actions_t actions;
    pid_t pid = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path, O_WRONLY | O_CREAT, 0600);
    bool is_started = posix_spawnp(&pid, command[0], &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    return is_started ? pid : 0;
}

static void stop(pid_t pid) {
    if (pid && kill(pid, SIGINT) == 0)
        waitpid(pid, NULL, 0);
}

/* NAN where nvidia-smi has no number. */
static double column_quantile(const char *log, size_t column, double quantile) {
    Numbers values = {0};
    for (const char *line = log; strchr(line, '\n'); line = strchr(line, '\n') + 1) {
        const char *cell = line;
        for (size_t i = 0; cell && i < column; i++)
            cell = strchr(cell + 1, ',');
        char *end = NULL;
        double value = cell ? strtod(cell + (column > 0), &end) : 0;
        if (cell && end > cell + (column > 0))
            list_add(&values, value);
    }
    double result = values.count ? stats_quantile(values.items, values.count, quantile) : NAN;
    free(values.items);
    return result;
}

static void print_readings(Sitting *sitting, const json_t *health, const char *log) {
    printf("\n%-24s %10s %10s\n", "Health under load", "agent", "nvidia-smi");
    for (size_t i = 0; i < COUNT_OF(READINGS); i++) {
        const json_t *reading = json_object_get(health, READINGS[i].name);
        double own = reading ? json_number_value(reading) : NAN,
               theirs = column_quantile(log, i, READINGS[i].quantile);
        printf(
            "%-24s %10.1f %10.1f  %s\n", READINGS[i].name, own, theirs,
            sitting_judge(sitting, fabs(own - theirs) <= READINGS[i].slack || (isnan(own) && isnan(theirs))));
    }
}

static bool compare_readings(Sitting *sitting, Error *error) {
    Buffer query = {0}, log = {0};
    for (size_t i = 0; i < COUNT_OF(READINGS); i++)
        buffer_format(&query, "%s%s", i ? "," : "--query-gpu=", READINGS[i].query);
    char *path = text_format("%s/nvidia-smi.csv", sitting->state_folder),
         *uid = (char *)text_field(sitting->device, "uid");
    pid_t logger = start_beside(
        (char *[]){"nvidia-smi", "-i", uid, query.data, "--format=csv,noheader,nounits", "-lms", "100", NULL},
        path);
    json_t *run = sitting_run_agent(sitting,
                                    (char *[]){"--profile", "thorough", "--only",
                                               "memory.read,memory.write,memory.copy,memory.triad", NULL},
                                    error);
    stop(logger);
    bool ok = run && (logger || fail(error, "cannot start nvidia-smi")) && file_read(path, GIB, &log, error);
    if (ok)
        print_readings(sitting, json_object_get(run, "health"), log.data);
    json_decref(run);
    buffer_free(&log);
    buffer_free(&query);
    free(path);
    return ok;
}

/* The other job is a second agent with a lock of its own, so only NVML can show it. */
static void try_busy(Sitting *sitting) {
    char *lock = text_format("%s/other.lock", sitting->state_folder),
         *uid = (char *)text_field(sitting->device, "uid");
    char *common[] = {
        sitting->agent,        "run",       "--json",   "--no-upload", "--device", uid, "--state-dir",
        sitting->state_folder, "--profile", "thorough", "--lock-file", lock,       NULL};
    pid_t other = start_beside(common, "/dev/null");
    clock_sleep(START_S);
    common[COUNT_OF(common) - 3] = NULL;
    Buffer output = {0};
    Error expected;
    sitting_capture(common, &output, &expected);
    stop(other);
    json_t *run = json_loads(output.data, 0, NULL);
    const char *reason = text_field(json_array_get(json_object_get(run, "results"), 0), "reason");
    printf("With another process on the GPU: %s  %s\n", reason ? reason : "measured",
           sitting_judge(sitting, reason && text_starts_with(reason, "put off")));
    json_decref(run);
    buffer_free(&output);
    free(lock);
}

bool bench_health(Sitting *sitting, Error *error) {
    if (!text_starts_with(text_field(sitting->device, "uid"), "GPU-"))
        return true;
    if (!compare_readings(sitting, error))
        return false;
    try_busy(sitting);
    return true;
}
