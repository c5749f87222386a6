#include "agent/parent/run/table.h"

#include <stdio.h>
#include <string.h>

#include "agent/shared/label.h"
#include "common/text.h"

#define METRIC "    %-27s "
#define ROW METRIC "%8s %-7s %19s %7s %7s  %-12s %7s\n"
#define NOTE_COLUMNS 100

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

#define MOST_DECIMALS 9

/* At least four significant digits, and no exponent. */
static int decimals_for(double value) {
    int decimals = value < 10000;
    for (; value > 0 && value < 100 && decimals < MOST_DECIMALS; decimals++)
        value *= 10;
    return decimals;
}

/* A dash where the result has no such number. */
static Label cell(const json_t *object, const char *key, int decimals) {
    return json_object_get(object, key) ? label_format("%.*f", decimals, number(object, key))
                                        : label_format("-");
}

void report_device(size_t index, const json_t *device) {
    printf("[%zu] %s (%s", index, text_field(device, "model"), text_field(device, "type"));
    if (number(device, "compute_units") > 0)
        printf(", %.0f compute units", number(device, "compute_units"));
    if (number(device, "memory_bytes") > 0)
        printf(", %.1f GiB", number(device, "memory_bytes") / (double)GIB);
    printf(")\n    %s, driver %s, uid %s\n", text_field(device, "platform"), text_field(device, "driver"),
           text_field(device, "uid"));
}

static void print_result(const json_t *result) {
    const char *metric = text_field(result, "metric");
    if (!json_object_get(result, "value")) {
        printf(METRIC "%s: %s\n", metric, text_field(result, "status"), text_field(result, "reason"));
        return;
    }
    const json_t *cold = json_object_get(result, "cold");
    const char *stopped = text_field(result, "stopped");
    int decimals = decimals_for(number(result, "value"));
    size_t samples = json_array_size(json_object_get(result, "samples"));
    bool has_interval = json_object_get(result, "low");
    Label interval =
        label_format("%s - %s", cell(result, "low", decimals).text, cell(result, "high", decimals).text);
    printf(ROW, metric, cell(result, "value", decimals).text, text_field(result, "unit"),
           has_interval ? interval.text : "-",
           has_interval ? label_format("%.2f%%", 100 * number(result, "spread")).text : "-",
           samples ? label_format("%zu", samples).text : "-", stopped ? stopped : "-",
           cell(cold, json_object_get(cold, "by_events") ? "by_events" : "by_host", decimals).text);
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

static bool has_note(const json_t *result, const json_t *note) {
    const json_t *notes = json_object_get(result, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_equal(json_array_get(notes, i), note))
            return true;
    return false;
}

/* Prints a note once, at its first result, with the metrics that share it. */
static void print_note(const json_t *results, size_t first, const json_t *note) {
    Buffer heading = {0};
    for (size_t i = 0; i < first; i++)
        if (has_note(json_array_get(results, i), note))
            return;
    for (size_t i = first; i < json_array_size(results); i++) {
        if (has_note(json_array_get(results, i), note)) {
            buffer_append_text(&heading, i == first ? "Note on " : ", ");
            buffer_append_text(&heading, text_field(json_array_get(results, i), "metric"));
        }
    }
    buffer_append_text(&heading, ":");
    print_wrapped("    ", heading.data);
    print_wrapped("      ", json_string_value(note));
    buffer_free(&heading);
}

static void print_health(const json_t *health) {
    static const struct {
        const char *name, *most, *lead, *unit;
    } SHOWN[] = {
        {"temperature_c", "", "", " C"},
        {"clock_mhz", "max_clock_mhz", "clock ", " MHz"},
        {"memory_clock_mhz", "max_memory_clock_mhz", "memory ", " MHz"},
        {"power_w", "power_limit_w", "", " W"},
        {"pcie_generation", "pcie_max_generation", "PCIe generation ", ""},
        {"pcie_width", "pcie_max_width", "", " lanes"},
        {"ecc_uncorrected", "", "", " uncorrected ECC errors"},
    };
    Buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++) {
        if (!json_object_get(health, SHOWN[i].name))
            continue;
        buffer_format(&text, "%s%s%.0f", text.size ? ", " : "Under load: ", SHOWN[i].lead,
                      number(health, SHOWN[i].name));
        if (json_object_get(health, SHOWN[i].most))
            buffer_format(&text, " of %.0f", number(health, SHOWN[i].most));
        buffer_append_text(&text, SHOWN[i].unit);
    }
    const json_t *throttle = json_object_get(health, "throttle");
    for (size_t i = 0; i < json_array_size(throttle); i++)
        buffer_format(&text, "%s%s",
                      i           ? " and "
                      : text.size ? "; held back by "
                                  : "Held back by ",
                      json_string_value(json_array_get(throttle, i)));
    if (json_object_get(health, "memory_share_percent"))
        buffer_format(&text, "%smemory.read is %.1f%% of the memory's limit of %.0f GB/s",
                      text.size ? "; " : "", number(health, "memory_share_percent"),
                      number(health, "memory_limit_gb_s"));
    if (text.size > 0)
        print_wrapped("    ", text.data);
    buffer_free(&text);
}

void report_run(size_t index, const json_t *run) {
    const json_t *results = json_object_get(run, "results");
    report_device(index, json_object_get(run, "device"));
    printf("\n" ROW, "metric", "median", "", "95% interval", "spread", "samples", "stopped", "cold");
    for (size_t i = 0; i < json_array_size(results); i++)
        print_result(json_array_get(results, i));
    if (text_field(run, "disturbed"))
        printf("    Disturbed, so analysis leaves this run out: %s.\n", text_field(run, "disturbed"));
    print_health(json_object_get(run, "health"));
    if (text_equal(text_field(json_object_get(run, "context"), "profile"), "smoke")) {
        puts("    A smoke run only checks results: its values mean nothing.\n");
        return;
    }
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *notes = json_object_get(json_array_get(results, i), "notes");
        for (size_t n = 0; n < json_array_size(notes); n++)
            print_note(results, i, json_array_get(notes, n));
    }
    putchar('\n');
}
