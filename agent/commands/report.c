#include "agent/commands/report.h"

#include <stdio.h>

#include "common/text.h"

#define ROW "    %-14s %9s %-5s %19s %7s %7s  %-12s %8s\n"

typedef struct {
    char text[64];
} Cell;

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

/* At least four significant digits, and no exponent. */
static int decimals_for(double value) {
    if (value >= 100)
        return 1;
    return value >= 10 ? 2 : 3;
}

static Cell cell(const char *format, int decimals, double value) {
    Cell result;
    snprintf(result.text, sizeof result.text, format, decimals, value);
    return result;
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
        printf("    %-14s %s: %s\n", metric, text_field(result, "status"), text_field(result, "reason"));
        return;
    }
    const json_t *cold = json_object_get(result, "cold");
    double cold_value = number(cold, json_object_get(cold, "by_events") ? "by_events" : "by_host");
    int decimals = decimals_for(number(result, "value"));
    Cell interval;
    snprintf(interval.text, sizeof interval.text, "%.*f - %.*f", decimals, number(result, "low"), decimals,
             number(result, "high"));
    printf(ROW, metric, cell("%.*f", decimals, number(result, "value")).text, text_field(result, "unit"),
           interval.text, cell("%.*f%%", 2, 100 * number(result, "spread")).text,
           cell("%.*f", 0, (double)json_array_size(json_object_get(result, "samples"))).text,
           text_field(result, "stopped"), cell("%.*f", decimals, cold_value).text);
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
    for (size_t i = 0; i < first; i++)
        if (has_note(json_array_get(results, i), note))
            return;
    for (size_t i = first; i < json_array_size(results); i++)
        if (has_note(json_array_get(results, i), note))
            printf("%s%s", i == first ? "    Note on " : ", ",
                   text_field(json_array_get(results, i), "metric"));
    printf(":\n      %s\n", json_string_value(note));
}

void report_run(size_t index, const json_t *run) {
    const json_t *results = json_object_get(run, "results");
    report_device(index, json_object_get(run, "device"));
    printf("\n" ROW, "metric", "median", "", "95% interval", "spread", "samples", "stopped", "cold");
    for (size_t i = 0; i < json_array_size(results); i++)
        print_result(json_array_get(results, i));
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *notes = json_object_get(json_array_get(results, i), "notes");
        for (size_t n = 0; n < json_array_size(notes); n++)
            print_note(results, i, json_array_get(notes, n));
    }
    putchar('\n');
}
