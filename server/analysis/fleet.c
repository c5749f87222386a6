#include "server/analysis/fleet.h"

#include "common/stats.h"

#define PACE_RUNS 32

size_t series_find(const Series *series, Moment time) {
    size_t low = 0, high = series->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (series->times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *device_driver_at(const Device *device, Moment time) {
    const char *driver = "";
    for (size_t i = 0; i < device->stints.count && device->stints.items[i].since <= time; i++)
        driver = device->stints.items[i].driver;
    return driver;
}

Moment pace_of(const Moment *times, size_t count) {
    double gaps[PACE_RUNS];
    size_t used = 0;
    for (; used < PACE_RUNS && used + 1 < count; used++)
        gaps[used] = (double)(times[count - used - 1] - times[count - used - 2]);
    Moment pace = used ? (Moment)stats_select(gaps, used, used / 2) : DAY;
    return pace > HOUR ? pace : HOUR;
}
