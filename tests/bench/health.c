/* On an NVIDIA GPU: the health readings against nvidia-smi's during the same run, and a GPU that is busy. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/os/clock.h"
#include "tests/bench/smi.h"

#define START_S 4 /* for the other job to reach the GPU */

/* In the order of the query. nvidia-smi samples at other instants, hence the slack. */
static const struct {
    const char *name, *query;
    double quantile, slack;
} READINGS[] = {
    {"temperature_c", "temperature.gpu", 1, 2},
    {"memory_temperature_c", "temperature.memory", 1, 2},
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

static const struct {
    const char *name, *section, *label;
    bool is_flag;
} DEEP[] = {
    {"serial", "", "Serial Number", false},
    {"part_number", "", "Board Part Number", false},
    {"firmware", "", "VBIOS Version", false},
    {"pcie_replays", "", "Replays Since Reset", false},
    {"remapped_rows_corrected", "Remapped Rows", "Correctable Error", false},
    {"remapped_rows_uncorrected", "Remapped Rows", "Uncorrectable Error", false},
    {"remap_pending", "Remapped Rows", "Pending", true},
    {"remap_failed", "Remapped Rows", "Remapping Failure Occurred", true},
    {"retirement_pending", "Retired Pages", "Pending Page Blacklist", true},
};

static void print_readings(Sitting *sitting, const json_t *health, const char *log) {
    printf("\n%-24s %10s %10s\n", "Health under load", "agent", "nvidia-smi");
    for (size_t i = 0; i < COUNT_OF(READINGS); i++) {
        const json_t *reading = json_object_get(health, READINGS[i].name);
        double own = reading ? json_number_value(reading) : NAN,
               theirs = smi_quantile(log, i, READINGS[i].quantile);
        printf(
            "%-24s %10.1f %10.1f  %s\n", READINGS[i].name, own, theirs,
            sitting_judge(sitting, fabs(own - theirs) <= READINGS[i].slack || (isnan(own) && isnan(theirs))));
    }
}

static void print_deep_readings(Sitting *sitting, const json_t *health, const char *listing) {
    printf("\n%-26s %20s %20s\n", "Deep health", "agent", "nvidia-smi -q");
    for (size_t i = 0; i < COUNT_OF(DEEP); i++) {
        const json_t *reading = json_object_get(health, DEEP[i].name);
        AUTO_FREE char *theirs = smi_find(listing, DEEP[i].section, DEEP[i].label);
        AUTO_FREE char *own = !reading                  ? text_copy("N/A")
                              : json_is_string(reading) ? text_copy(json_string_value(reading))
                              : DEEP[i].is_flag ? text_copy(json_number_value(reading) > 0 ? "Yes" : "No")
                                                : text_format("%.0f", json_number_value(reading));
        printf("%-26s %20s %20s  %s\n", DEEP[i].name, own, theirs,
               sitting_judge(sitting, text_equal(own, theirs)));
    }
}

/* Recent cards show their limit only as a margin, which under load is that of a hotter spot than the
 * reading's. */
static void print_limit(Sitting *sitting, const json_t *health, const char *idle_listing) {
    AUTO_FREE char *now = smi_find(idle_listing, "Temperature", "GPU Current Temp"),
                   *margin = smi_find(idle_listing, "Temperature", "GPU T.Limit Temp"),
                   *fixed = smi_find(idle_listing, "Temperature", "GPU Max Operating Temp");
    double own = json_number_value(json_object_get(health, "temperature_limit_c")),
           theirs = text_equal(fixed, "N/A") ? strtod(now, NULL) + strtod(margin, NULL) : strtod(fixed, NULL);
    printf("%-26s %20.0f %20.0f  %s\n", "temperature_limit_c", own, theirs,
           sitting_judge(sitting, fabs(own - theirs) <= 1));
}

static bool compare_readings(Sitting *sitting, Error *error) {
    AUTO(Buffer) query = {0}, log = {0}, idle = {0}, listing = {0};
    char *list_all[] = {"nvidia-smi", "-q", "-i", (char *)text_field(sitting->device, "uid"), NULL};
    if (!sitting_capture(list_all, &idle, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(READINGS); i++)
        buffer_format(&query, "%s%s", i ? "," : "", READINGS[i].query);
    pid_t logger = smi_start_log(sitting, query.data);
    AUTO(json_t) *run =
        sitting_run_agent(sitting,
                          (char *[]){"--profile", "thorough", "--only",
                                     "memory.read,memory.write,memory.copy,memory.triad", NULL},
                          error);
    if (!smi_end_log(sitting, logger, &log, error) || !run || !sitting_capture(list_all, &listing, error))
        return false;
    print_readings(sitting, json_object_get(run, "health"), log.data);
    print_deep_readings(sitting, json_object_get(run, "health"), listing.data);
    print_limit(sitting, json_object_get(run, "health"), idle.data);
    return true;
}

/* The other job is a second agent with a lock and a folder of its own, so only NVML can show it. */
static void try_busy(Sitting *sitting) {
    AUTO_FREE char *lock = text_format("%s/other.lock", sitting->state_folder),
                   *folder = text_format("%s/other", sitting->state_folder);
    char *common[] = {sitting->agent, "run",  "--json",      "--no-upload", "--profile", "thorough",
                      "--state-dir",  folder, "--lock-file", lock,          NULL};
    pid_t other = sitting_start(common, "/dev/null");
    clock_sleep(START_S);
    common[COUNT_OF(common) - 4] = sitting->state_folder;
    common[COUNT_OF(common) - 3] = NULL;
    Buffer output = {0};
    Error expected;
    sitting_capture(common, &output, &expected);
    sitting_end(other, SIGINT);
    json_t *run = json_loads(output.data, 0, NULL);
    const char *reason = text_field(json_array_get(json_object_get(run, "results"), 0), "reason");
    printf("With another process on the GPU: %s  %s\n", reason ? reason : "measured",
           sitting_judge(sitting, reason && text_starts_with(reason, "put off")));
    json_decref(run);
    buffer_free(&output);
}

bool bench_health(Sitting *sitting, Error *error) {
    if (!smi_knows(sitting))
        return true;
    if (!compare_readings(sitting, error))
        return false;
    try_busy(sitting);
    return true;
}
