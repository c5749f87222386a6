#include "agent/parent/run/table.h"

#include <stdio.h>

#include "agent/parent/run/summary.h"
#include "common/text.h"

#define METRIC "    %-28s "
#define ROW METRIC "%8s %-7s %19s %7s %7s  %-12s %7s\n"

#define MOST_DECIMALS 9

/* At least four significant digits, and no exponent. */
static int decimals_for(double value) {
    int decimals = value < 10000;
    for (; value > 0 && value < 100 && decimals < MOST_DECIMALS; decimals++)
        value *= 10;
    return decimals;
}

void table_print_device(size_t index, const DeviceInfo *device) {
    printf("[%zu] %s (%s", index, device->model, DEVICE_TYPE_NAMES[device->type]);
    if (device->compute_units > 0)
        printf(", %ju compute units", (uintmax_t)device->compute_units);
    if (device->memory_bytes > 0)
        printf(", %.1f GiB", (double)device->memory_bytes / (double)GIB);
    printf(")\n    %s, driver %s, uid %s\n", device->platform, device->driver, device->uid);
}

static void print_result(const Result *result) {
    if (!result->has_value) {
        AUTO_FREE char *reason = text_clean(result->message);
        printf(METRIC "%s: %s\n", result->metric->name, STATUS_NAMES[result_status(result)], reason);
        return;
    }
    const Sampling *sampling = &result->sampling;
    int decimals =
        result->samples.count == 0 && result->value == floor(result->value) ? 0 : decimals_for(result->value);
    bool has_interval = result->samples.count >= STATS_LEAST_FOR_INTERVAL;
    double cold = sampling->cold_by_events > 0 ? sampling->cold_by_events : sampling->cold_by_host;
    printf(
        ROW, result->metric->name, label_format("%.*f", decimals, result->value).text, result->metric->unit,
        has_interval
            ? label_format("%.*f - %.*f", decimals, result->summary.low, decimals, result->summary.high).text
            : "-",
        has_interval ? label_format("%.2f%%", 100 * result->summary.spread).text : "-",
        result->samples.count ? label_format("%zu", result->samples.count).text : "-",
        sampling->stop ? STOP_NAMES[sampling->stop] : "-",
        cold > 0 ? label_format("%.*f", decimals, cold).text : "-");
}

void table_print_run(size_t index, const Run *run, bool with_notes) {
    static const struct {
        Area area;
        const char *heading;
    } GROUPS[] = {{AREA_MEMORY, "Memory"},       {AREA_COMPUTE, "Arithmetic"},
                  {AREA_MATRIX, "Matrix units"}, {AREA_LINK, "Transfers"},
                  {AREA_LAUNCH, "Launches"},     {AREA_HOST, "With the host's CPUs"},
                  {AREA_OTHER, "Other"},         {AREA_COUNT, "With all devices at work"}};
    table_print_device(index, &run->device);
    summary_print(run);
    printf("\n" ROW, "metric", "median", "", "95% interval", "spread", "samples", "stopped", "cold");
    for (size_t group = 0; group < COUNT_OF(GROUPS); group++) {
        size_t rows = 0;
        for (const Result *result = run->results.items; result < run->results.items + run->results.count;
             result++) {
            bool is_together = text_starts_with(result->metric->name, TOGETHER_PREFIX);
            if ((is_together ? AREA_COUNT : result->metric->area) != GROUPS[group].area)
                continue;
            if (rows++ == 0)
                printf("  %s\n", GROUPS[group].heading);
            print_result(result);
        }
    }
    if (with_notes && run->profile->kind != PROFILE_SMOKE)
        summary_print_notes(run);
    putchar('\n');
}
