/* How long `check` takes: on the GPU, and with eight simulated cards against one. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/files.h"
#include "common/os/log.h"
#include "common/stats.h"
#include "tests/bench/sitting.h"

#define STARTS 5
#define PAUSE_S 1.5 /* until the GPU no longer counts the last check as load */
#define CARDS 8
#define MOST_SLOWER 1.5

/* The median, after a first start that may compile and tune. Each line must hold `expected`. */
static bool time_check(char **command, const char *expected, double *seconds, Error *error) {
    double all[1 + STARTS];
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        AUTO(Buffer) line = {0};
        double start_s = clock_seconds();
        sitting_capture(command, &line, error);
        all[i] = clock_seconds() - start_s;
        log_info("Start %zu of %zu took %.3f s.", i + 1, COUNT_OF(all), all[i]);
        if (!strstr(line.data, expected) || strstr(line.data, "busy"))
            return fail(error, "the check said: %s", line.data);
        clock_sleep(PAUSE_S);
    }
    *seconds = stats_median(all + 1, STARTS);
    return true;
}

bool bench_check(Sitting *sitting, Error *error) {
    static const struct {
        char *option;
        double most_s;
    } KINDS[] = {{NULL, 3}, {"--sensors", 0.5}, {"--cached=1h", 0.05}};
    for (size_t i = 0; sitting->is_gpu && i < COUNT_OF(KINDS); i++) {
        double seconds = 0;
        if (!time_check((char *[]){sitting->agent, "check", "--state-dir", sitting->state_folder,
                                   KINDS[i].option, NULL},
                        "CLFLEET OK", &seconds, error))
            return false;
        printf("%scheck %-12s %.3f s, target %.2f  %s\n", i ? "" : "\n", i ? KINDS[i].option : "", seconds,
               KINDS[i].most_s, sitting_judge(sitting, seconds <= KINDS[i].most_s));
    }
    return true;
}

/* They have no baseline, so a check that has measured them all says that of each. */
static bool time_cards(const Sitting *sitting, size_t count, const char *pace_ms, double *seconds,
                       Error *error) {
    AUTO_FREE char *library = text_format("FAKE_DRIVER_REAL=%s", sitting->pocl),
                   *vendors = text_format("OCL_ICD_VENDORS=%s", sitting->fake_driver),
                   *pace = text_format("FAKE_DRIVER_PACE=%s/pace-%zu", sitting->state_folder, count),
                   *expected = text_format("devices=%zu judged=0 troubles=%zu\n", count, count);
    AUTO(Buffer) devices = {0}, unused = {0};
    for (size_t i = 0; i < count; i++)
        buffer_append_text(&devices, i ? " basic" : "POCL_DEVICES=basic");
    char *command[] = {"env",
                       "-u",
                       "OCL_ICD_FILENAMES",
                       library,
                       vendors,
                       pace,
                       devices.data,
                       "FAKE_DRIVER_FAULT=cards",
                       "POCL_WORK_GROUP_SPECIALIZATION=0",
                       sitting->agent,
                       "check",
                       "--state-dir",
                       sitting->state_folder,
                       NULL};
    sitting_capture(command, &unused, error); /* tunes, at full speed */
    return file_write(strchr(pace, '=') + 1, pace_ms, strlen(pace_ms), 0600, error) &&
           time_check(command, expected, seconds, error);
}

/* A simulated card computes on a core. With too few of those, each launch also waits, as for a slow card. */
bool bench_crowd(Sitting *sitting, Error *error) {
    const char *pace_ms = sysconf(_SC_NPROCESSORS_ONLN) < CARDS ? "5" : "0";
    double one_s = 0, all_s = 0;
    if (!*sitting->pocl)
        return fail(error, "the simulated cards need PoCL");
    if (!time_cards(sitting, 1, pace_ms, &one_s, error) ||
        !time_cards(sitting, CARDS, pace_ms, &all_s, error))
        return false;
    printf("\ncheck, with %s ms added to each launch: 1 simulated card %.2f s, %d cards %.2f s: %.2f times, "
           "target %.1f  %s\n",
           pace_ms, one_s, CARDS, all_s, all_s / one_s, MOST_SLOWER,
           sitting_judge(sitting, all_s <= MOST_SLOWER * one_s));
    return true;
}
