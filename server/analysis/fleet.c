#include "server/analysis/fleet.h"

#include <ctype.h>
#include <string.h>

#include "common/stats.h"
#include "common/text.h"

#define PACE_RUNS 32
#define MOST_VERSIONS 64 /* each change is a rollout, which costs as much as the cohort is large */

const char *const SUBJECT_NAMES[] = {"driver", "kernel", "firmware", NULL};
const char *const FAILURE_NAMES[] = {"", "timeout", "error", "driver", "wrong_result", NULL};

Failure failure_of(double value) {
    return value == VALUE_WRONG       ? FAILURE_WRONG
           : value == VALUE_NO_DRIVER ? FAILURE_DRIVER
           : value == VALUE_FAILED    ? FAILURE_ERROR
           : value == VALUE_TIMEOUT   ? FAILURE_TIMEOUT
                                      : FAILURE_NONE;
}

static size_t count_before(const Moment *times, size_t count, Moment time) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t series_find(const Series *series, Moment time) {
    return count_before(series->times, series->count, time);
}

static int by_device(const void *device, const void *series) {
    return ORDER((const Device *)device, ((const Series *)series)->device);
}

Series *panel_find(const Panel *panel, const Device *device) {
    return bsearch(device, panel->series, panel->count, sizeof(Series), by_device);
}

void device_add_version(Device *device, Subject subject, Moment time, const char *version) {
    VersionPeriods *versions = &device->versions[subject];
    VersionPeriod period = {time, version ? version : ""};
    if (versions->count > 0 && ((!*period.version && subject != SUBJECT_DRIVER) ||
                                text_equal(period.version, versions->items[versions->count - 1].version)))
        return;
    if (versions->count == MOST_VERSIONS) {
        memmove(versions->items + 1, versions->items + 2, (--versions->count - 1) * sizeof period);
        versions->items[0].version = "";
    }
    list_add(versions, period);
}

const char *device_version_at(const Device *device, Subject subject, Moment time) {
    const VersionPeriods *versions = &device->versions[subject];
    const char *version = "";
    for (size_t i = 0; i < versions->count && versions->items[i].since <= time; i++)
        version = versions->items[i].version;
    return version;
}

static size_t runs_before(const Device *device, Moment time) {
    return count_before(device->runs.items, device->runs.count, time) -
           count_before(device->excluded.items, device->excluded.count, time);
}

size_t device_count_runs(const Device *device, Moment start, Moment end) {
    return start < end ? runs_before(device, end) - runs_before(device, start) : 0;
}

void device_free(Device *device) {
    free(device->runs.items);
    free(device->excluded.items);
    for (size_t subject = 0; subject < SUBJECT_COUNT; subject++)
        free(device->versions[subject].items);
    free(device->health.items);
    free(device->machines.items);
}

bool version_is_older(const char *version, const char *other) {
    /* Firmware is numbered in hexadecimal fields of a fixed width, where 9F comes after 89. */
    bool is_aligned = strlen(version) == strlen(other);
    for (size_t i = 0; is_aligned && version[i]; i++)
        is_aligned = !isalnum((unsigned char)version[i]) == !isalnum((unsigned char)other[i]);
    return (is_aligned ? strcmp(version, other) : strverscmp(version, other)) < 0;
}

Moment pace_of(const Moment *times, size_t count) {
    double gaps[PACE_RUNS];
    size_t used = 0;
    for (; used < PACE_RUNS && used + 1 < count; used++)
        gaps[used] = (double)(times[count - used - 1] - times[count - used - 2]);
    Moment pace = used ? (Moment)stats_select(gaps, used, used / 2) : DAY;
    return pace > HOUR ? pace : HOUR;
}
