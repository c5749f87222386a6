/* On an NVIDIA GPU: how hard a burn loads it, by nvidia-smi's account too, and single bits flipped in its
 * memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/os/clock.h"
#include "common/os/files.h"
#include "tests/bench/smi.h"

#define LENGTH "9m"
#define LEAST_POWER_SHARE 0.97
#define LEAST_MEMORY_SHARE 0.95
#define FLIP_AFTER_S 7 /* by then a burn has been set up */

static void print_share(Sitting *sitting, const char *what, double share, double least) {
    printf("%-60s %.3f, target %.2f  %s\n", what, share, least, sitting_judge(sitting, share >= least));
}

static double fact_of(const json_t *run, const char *metric, const char *name) {
    return json_number_value(json_object_get(json_object_get(sitting_result(run, metric), "facts"), name));
}

bool bench_burn(Sitting *sitting, Error *error) {
    if (!smi_knows(sitting))
        return true;
    AUTO(Buffer) output = {0}, log = {0};
    pid_t logger = smi_start_log(sitting, "power.draw,enforced.power.limit,memory.free");
    bool has_passed = sitting_capture((char *[]){sitting->agent, "burn", "--json", "--no-upload", "--for",
                                                 LENGTH, "--state-dir", sitting->state_folder, NULL},
                                      &output, error);
    AUTO(json_t) *run = json_loads(output.data, 0, NULL);
    if (!smi_end_log(sitting, logger, &log, error) || !run)
        return false;
    printf("\nA burn of " LENGTH " passes  %s\n", sitting_judge(sitting, has_passed));
    for (const char *const *metric =
             NAMES("burn.matrix", "burn.vector", "burn.memory", "burn.transfer", "burn.steps", "burn.droop");
         *metric; metric++)
        printf("%-14s %10.1f %-8s %4.0f W\n", *metric, sitting_number(run, *metric, "value"),
               text_field(sitting_result(run, *metric), "unit"), fact_of(run, *metric, "power_w"));
    printf("Hottest: %.0f C\n",
           json_number_value(json_object_get(json_object_get(run, "health"), "temperature_c")));
    print_share(sitting, "burn.matrix, mean power over the limit",
                fact_of(run, "burn.matrix", "share_of_power_limit_percent") / 100, LEAST_POWER_SHARE);
    print_share(sitting, "burn.vector, likewise",
                fact_of(run, "burn.vector", "share_of_power_limit_percent") / 100, LEAST_POWER_SHARE);
    /* Arithmetic takes three fifths of the time, so the median of the whole burn is one of its lower
     * readings. */
    print_share(sitting, "by nvidia-smi, the whole burn's median power over the limit",
                smi_quantile(log.data, 0, 0.5) / smi_quantile(log.data, 1, 1), LEAST_POWER_SHARE);
    print_share(sitting, "memory tested, over the most that nvidia-smi showed as free",
                fact_of(run, "burn.memory", "tested_bytes") / MIB / smi_quantile(log.data, 2, 1),
                LEAST_MEMORY_SHARE);
    return true;
}

static double number_in(const json_t *mismatch, const char *name) {
    return json_number_value(json_object_get(mismatch, name));
}

/* The fake driver passes all on to the real one, flips the bit, and writes down where. */
static bool try_flip(Sitting *sitting, char *metric, const char *kernel, Error *error) {
    AUTO_FREE char *library = text_format("FAKE_DRIVER_REAL=%s", text_field(sitting->device, "library")),
                   *vendors = text_format("OCL_ICD_VENDORS=%s", sitting->fake_driver),
                   *target = text_format("FAKE_DRIVER_KERNEL=%s", kernel),
                   *once = text_format("FAKE_DRIVER_ONCE=%s/%s", sitting->state_folder, metric),
                   *done_path = text_format("%s.done", strchr(once, '=') + 1),
                   *run_path = text_format("%s/burn.json", sitting->state_folder),
                   *order = text_format("flip %u %u", arc4random(), arc4random_uniform(32));
    AUTO(Buffer) done = {0};
    pid_t burn = sitting_start((char *[]){"env", "-u", "OCL_ICD_FILENAMES", library, vendors, target, once,
                                          sitting->agent, "burn", "--json", "--no-upload", "--state-dir",
                                          sitting->state_folder, "--for", "8s", "--only", metric, NULL},
                               run_path);
    clock_sleep(FLIP_AFTER_S);
    bool ok = file_write(strchr(once, '=') + 1, order, strlen(order), 0600, error);
    sitting_end(burn, 0);
    if (!ok || !file_read(done_path, MIB, &done, error))
        return false;
    AUTO(json_t) *run = json_load_file(run_path, 0, NULL);
    const json_t *found = json_array_get(json_object_get(sitting_result(run, metric), "mismatches"), 0);
    bool is_of_memory = json_object_get(found, "address");
    AUTO_FREE char *told =
        text_format("%s %.0f %.0f %.0f\n", kernel, number_in(found, is_of_memory ? "address" : "work_item"),
                    number_in(found, "expected"), number_in(found, "found"));
    printf("A bit flipped in %s is the one error, and is placed  %s\n", metric,
           sitting_judge(sitting, sitting_number(run, "burn.errors", "value") == 1 &&
                                      text_equal(told, done.data) &&
                                      (is_of_memory || json_object_get(found, "compute_unit"))));
    return true;
}

bool bench_flips(Sitting *sitting, Error *error) {
    return !smi_knows(sitting) || (try_flip(sitting, "burn.matrix", "matrix", error) &&
                                   try_flip(sitting, "burn.vector", "burn_vector", error) &&
                                   try_flip(sitting, "burn.memory", "burn_rewrite", error) &&
                                   try_flip(sitting, "burn.transfer", "burn_check", error) &&
                                   try_flip(sitting, "burn.steps", "matrix", error));
}
