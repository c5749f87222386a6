#include "server/commands/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/list.h"

#define VARIANCE_ROW "  %-28s %12s %-8s %9s %9s %9s %9s %9s %9s"

typedef struct {
    char text[32];
} Cell;

void print_line(const char *format, ...) {
    AUTO_FREE char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    AUTO_FREE char *clean = text_clean(allocated(length < 0 ? NULL : line));
    printf("%*s%s\n", (int)strspn(format, " "), "", clean);
}

void print_json(const json_t *value) {
    /* As ASCII, because some terminals act on the control characters above 127. */
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    puts("");
}

void print_json_list(json_t *items) {
    AUTO(json_t) *page = json_pack("{sO sn}", "items", items, "next");
    print_json(page);
}

/* An object is KEY=VALUE pairs, and a time has no fraction. */
static char *table_cell(const char *name, json_t *value) {
    AUTO(Buffer) text = {0};
    const char *key = NULL;
    json_t *inner = NULL;
    json_object_foreach (value, key, inner) {
        AUTO_FREE char *encoded = allocated(json_dumps(inner, JSON_ENCODE_ANY | JSON_COMPACT));
        buffer_format(&text, "%s=%s ", key, json_is_string(inner) ? json_string_value(inner) : encoded);
    }
    if (json_is_string(value))
        buffer_format(&text, text_ends_with(name, "_at") ? "%.19sZ" : "%s", json_string_value(value));
    if (json_is_integer(value))
        buffer_format(&text, "%lld", json_integer_value(value));
    if (json_is_real(value))
        buffer_format(&text, "%g", json_real_value(value));
    if (json_is_boolean(value))
        buffer_format(&text, "%s", json_is_true(value) ? "yes" : "no");
    return text_clean(text.size ? text.data : "-");
}

static void print_table(const json_t *items, const char *const *columns) {
    AUTO(Texts) cells = {0};
    while (columns[cells.count])
        texts_add(&cells, text_copy(columns[cells.count]));
    size_t width = cells.count;
    AUTO_FREE size_t *lengths = array_of(size_t, width);
    for (size_t row = 0; row < json_array_size(items); row++)
        for (size_t i = 0; i < width; i++)
            texts_add(&cells,
                      table_cell(columns[i], json_object_get(json_array_get(items, row), columns[i])));
    for (size_t i = 0; i < cells.count; i++)
        lengths[i % width] = max_u64(lengths[i % width], strlen(cells.items[i]));
    for (size_t i = 0; i < cells.count; i++) {
        bool is_last = (i + 1) % width == 0;
        printf("%-*s%s", is_last ? 0 : (int)lengths[i % width], cells.items[i], is_last ? "\n" : "  ");
    }
}

void print_list(bool as_json, json_t *items, const char *const *columns) {
    if (as_json)
        print_json_list(items);
    else
        print_table(items, columns);
}

static const char *text(const json_t *object, const char *key) {
    return text_field(object, key) ? text_field(object, key) : "-";
}

typedef enum {
    AS_VALUE,
    AS_PERCENT,
    AS_CHANGE
} Style;

/* A dash where there is no such number. */
static Cell cell(const json_t *object, const char *key, Style style) {
    Cell cell = {"-"};
    const json_t *number = json_object_get(object, key);
    if (json_is_number(number))
        snprintf(cell.text, sizeof cell.text,
                 style == AS_VALUE     ? "%.6g"
                 : style == AS_PERCENT ? "%.2f%%"
                                       : "%+.2f%%",
                 json_number_value(number) * (style == AS_VALUE ? 1 : 100));
    return cell;
}

void print_finding(const json_t *finding) {
    print_line("%s  %s %s since %.10s", text(finding, "id"), text(finding, "state"), text(finding, "kind"),
               text(finding, "since"));
    print_line("  %s", text(finding, "title"));
    print_line("  Evidence: %s", text(finding, "evidence"));
    print_line("  Likely cause: %s", text(finding, "why"));
    print_line("  Next step: %s", text(finding, "next_step"));
    const json_t *note = json_object_get(finding, "last_note");
    if (text_field(note, "note"))
        print_line("  Note: %s (%s, %.10s)", text(note, "note"), text(note, "by"), text(note, "time"));
    if (json_is_true(json_object_get(finding, "has_lapsed")))
        print_line("  It is worse, or covers more, than when it was acknowledged or accepted.");
    if (text_field(finding, "silenced_until"))
        print_line("  Silenced until %s.", text(finding, "silenced_until"));
    puts("");
}

void print_finding_in_full(const json_t *finding) {
    const json_t *signals = json_object_get(finding, "signals"),
                 *history = json_object_get(finding, "history");
    print_finding(finding);
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *choice = json_array_get(history, i);
        print_line("  %.19sZ %s by %s%s%s%s", text(choice, "time"), text(choice, "action"),
                   text(choice, "by"), text_field(choice, "undone_at") ? " (undone)" : "",
                   text_field(choice, "note") ? ": " : "",
                   text_field(choice, "note") ? text(choice, "note") : "");
    }
    if (text_field(finding, "run"))
        print_line("  First run: %s", text(finding, "run"));
    for (size_t i = 0; i < json_array_size(signals); i++) {
        const json_t *signal = json_array_get(signals, i);
        print_line("  %s %-12s %-28s %8s  from %.16s to %.16s", text(signal, "host"), text(signal, "uid"),
                   text(signal, "metric"), cell(signal, "change", AS_CHANGE).text, text(signal, "since"),
                   text_field(signal, "until") ? text(signal, "until") : "now");
    }
    if (fields_integer(finding, "signal_count") > (long long)json_array_size(signals))
        print_line("  These are the worst of %lld; --csv gives all.",
                   fields_integer(finding, "signal_count"));
}

void print_rollout(const json_t *rollout) {
    const json_t *metrics = json_object_get(rollout, "metrics"),
                 *reasons = json_object_get(rollout, "reasons");
    print_line("%s, %s %s to %s: %s (%lld moved from %.10s on, %lld stayed)", text(rollout, "model"),
               text(rollout, "subject"), text(rollout, "version_from"), text(rollout, "version_to"),
               text(rollout, "verdict"), fields_integer(rollout, "moved"), text(rollout, "since"),
               fields_integer(rollout, "stayed"));
    print_line("  Decision: %s. %s", text(rollout, "decision"), text(rollout, "advice"));
    for (size_t i = 0; i < json_array_size(reasons); i++)
        print_line("  - %s", text(json_array_get(reasons, i), "message"));
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const json_t *metric = json_array_get(metrics, i);
        print_line("  %-32s %-16s %9s  (%s to %s)", text(metric, "metric"), text(metric, "verdict"),
                   cell(metric, "change", AS_CHANGE).text, cell(metric, "low", AS_CHANGE).text,
                   cell(metric, "high", AS_CHANGE).text);
    }
    puts("");
}

void print_variance(const json_t *variance, const json_t *previous) {
    const json_t *spread = json_object_get(variance, "spread");
    if (!text_equal(text_field(variance, "cohort"), text_field(previous, "cohort"))) {
        fputs(previous ? "\n" : "", stdout);
        print_line("%s %s: %lld devices on %lld hosts", text(variance, "model"), text(variance, "platform"),
                   fields_integer(variance, "devices"), fields_integer(variance, "hosts"));
        print_line(VARIANCE_ROW, "spread of", "typical", "", "in a run", "runs", "devices", "hosts",
                   "drivers", "step seen");
    }
    print_line(
        VARIANCE_ROW, text(variance, "metric"), cell(variance, "typical", AS_VALUE).text,
        text(variance, "unit"), cell(spread, "within_run", AS_PERCENT).text,
        cell(spread, "between_runs", AS_PERCENT).text, cell(spread, "between_devices", AS_PERCENT).text,
        cell(spread, "between_hosts", AS_PERCENT).text, cell(spread, "between_drivers", AS_PERCENT).text,
        cell(json_object_get(variance, "detectable"), "step", AS_PERCENT).text);
    const json_t *left_out = json_object_get(variance, "left_out");
    const json_t *whole = json_object_get(json_object_get(variance, "with_outliers"), "spread");
    char heading[64];
    snprintf(heading, sizeof heading, "with %lld outlier%s", fields_integer(left_out, "outliers"),
             text_plural((size_t)fields_integer(left_out, "outliers")));
    if (fields_integer(left_out, "outliers") > 0)
        print_line("    %-68s %9s %9s", heading, cell(whole, "between_devices", AS_PERCENT).text,
                   cell(whole, "between_hosts", AS_PERCENT).text);
    if (fields_integer(left_out, "failed") > 0)
        print_line("    without %lld that failed", fields_integer(left_out, "failed"));
}
