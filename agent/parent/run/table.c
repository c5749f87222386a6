#include "agent/parent/run/table.h"

#include <stdio.h>
#include <string.h>

#include "common/text.h"

#define METRIC "    %-27s "
#define ROW METRIC "%8s %-7s %19s %7s %7s  %-12s %7s\n"
#define NOTE_COLUMNS 100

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
    int decimals = decimals_for(result->value);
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

/* Breaks lines at spaces. */
static void print_wrapped(const char *indent, const char *text) {
    while (strlen(text) > NOTE_COLUMNS) {
        const char *space = memrchr(text, ' ', NOTE_COLUMNS);
        if (!space)
            break;
        printf("%s%.*s\n", indent, (int)(space - text), text);
        text = space + 1;
    }
    printf("%s%s\n", indent, text);
}

static bool has_note(const Result *result, const char *note) {
    for (size_t i = 0; i < result->notes.count; i++)
        if (text_equal(result->notes.items[i].text, note))
            return true;
    return false;
}

/* Prints a note once, at its first result, with the metrics that share it. */
static void print_note(const Run *run, size_t first, const char *note) {
    Buffer heading = {0};
    for (size_t i = 0; i < first; i++)
        if (has_note(&run->results.items[i], note))
            return;
    for (size_t i = first; i < run->results.count; i++)
        if (has_note(&run->results.items[i], note))
            buffer_format(&heading, "%s%s", i == first ? "Note on " : ", ",
                          run->results.items[i].metric->name);
    buffer_append_text(&heading, ":");
    print_wrapped("    ", heading.data);
    print_wrapped("      ", note);
    buffer_free(&heading);
}

static void print_health(const Reading *health) {
    static const struct {
        Quantity quantity, most; /* the same if it has none */
        const char *lead, *unit;
    } SHOWN[] = {
        {TEMPERATURE_C, TEMPERATURE_C, "", " C"},
        {CLOCK_MHZ, MAX_CLOCK_MHZ, "clock ", " MHz"},
        {MEMORY_CLOCK_MHZ, MAX_MEMORY_CLOCK_MHZ, "memory ", " MHz"},
        {POWER_W, POWER_LIMIT_W, "", " W"},
        {PCIE_GENERATION, PCIE_MAX_GENERATION, "PCIe generation ", ""},
        {PCIE_WIDTH, PCIE_MAX_WIDTH, "", " lanes"},
        {ECC_UNCORRECTED, ECC_UNCORRECTED, "", " uncorrected ECC errors"},
    };
    AUTO(Buffer) text = {0};
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++) {
        if (isnan(health->of[SHOWN[i].quantity]))
            continue;
        buffer_format(&text, "%s%s%.0f", text.size ? ", " : "Under load: ", SHOWN[i].lead,
                      health->of[SHOWN[i].quantity]);
        if (SHOWN[i].most != SHOWN[i].quantity && !isnan(health->of[SHOWN[i].most]))
            buffer_format(&text, " of %.0f", health->of[SHOWN[i].most]);
        buffer_append_text(&text, SHOWN[i].unit);
    }
    const char *lead = text.size ? "; held back by " : "Held back by ";
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++) {
        if (health->active_throttles >> throttle & 1) {
            buffer_format(&text, "%s%s", lead, THROTTLE_NAMES[throttle]);
            lead = " and ";
        }
    }
    if (!isnan(health->of[MEMORY_SHARE_PERCENT]))
        buffer_format(&text, "%smemory.read is %.1f%% of the memory's limit of %.0f GB/s",
                      text.size ? "; " : "", health->of[MEMORY_SHARE_PERCENT], health->of[MEMORY_LIMIT_GB_S]);
    if (text.size > 0)
        print_wrapped("    ", text.data);
}

void table_print_run(size_t index, const Run *run, bool with_notes) {
    table_print_device(index, &run->device);
    printf("\n" ROW, "metric", "median", "", "95% interval", "spread", "samples", "stopped", "cold");
    for (size_t i = 0; i < run->results.count; i++)
        print_result(&run->results.items[i]);
    if (run->disturbance)
        printf("    Disturbed, so analysis leaves this run out: %s.\n", run->disturbance);
    if (run->together > 1)
        printf("    %zu devices were measured at the same time, and may have slowed each other.\n",
               run->together);
    print_health(&run->health);
    if (run->profile->kind == PROFILE_SMOKE) {
        puts("    A smoke run only checks results: its values mean nothing.\n");
        return;
    }
    for (size_t i = 0; with_notes && i < run->results.count; i++)
        for (size_t n = 0; n < run->results.items[i].notes.count; n++)
            print_note(run, i, run->results.items[i].notes.items[n].text);
    putchar('\n');
}
