/* What can be exported, and how its rows are written. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "server/export/csv.h"
#include "server/export/export.h"
#include "server/export/prometheus.h"

/* The layout has a letter per column: t is anyone's text, and - a number or a word that the server made. */
static void append_record(const Sheet *sheet, const Rows *rows, size_t row, Buffer *text) {
    for (size_t column = 0; sheet->layout[column]; column++) {
        const char *cell = rows_text(rows, row, sheet->keys + column);
        (sheet->layout[column] == 't' ? csv_append_text : buffer_append_text)(text, cell);
        buffer_append_text(text, sheet->layout[column + 1] ? "," : "\n");
    }
}

const Sheet SHEETS_OF_MEASUREMENTS[] = {
    {"export_measurements",
     "time,host,device,model,metric,value,unit,driver,platform,method,better,disturbed\n",
     append_record,
     "-tttt-ttt--t",
     4,
     {"0", "0", "-infinity", "00000000-0000-0000-0000-000000000000"}},
    {0},
};

const Sheet SHEETS_OF_FINDINGS[] = {
    {"export_findings",
     "id,kind,state,host,device,model,metric,change,since,driver_from,driver_to\n",
     append_record,
     "---tttt--tt",
     1,
     {""}},
    {0},
};

/* The layout is the sample with a ? for each label's value. The last column is its value; without one it is
 * left out. */
static void append_sample(const Sheet *sheet, const Rows *rows, size_t row, Buffer *text) {
    size_t column = sheet->keys, start = text->size;
    const char *rest = sheet->layout;
    for (const char *mark = NULL; (mark = strchr(rest, '?')); rest = mark + 1) {
        buffer_append(text, rest, (size_t)(mark - rest));
        prometheus_append_label(text, rows_text(rows, row, column++));
    }
    buffer_format(text, "%s %s\n", rest, rows_text(rows, row, column));
    if (rows_size(rows, row, column) == 0)
        text->data[text->size = start] = '\0';
}

/* A key becomes a name as in Kubernetes's own metrics: label_rack. Where two keys give one name, the second
 * gets a number. */
static void append_host_labels(const Sheet *sheet, const Rows *rows, size_t row, Buffer *text) {
    AUTO(json_t) *labels = json_loads(rows_text(rows, row, sheet->keys + 1), 0, NULL);
    AUTO(Texts) names = {0};
    const char *key = NULL;
    json_t *value = NULL;
    buffer_format(text, "%s{host=", sheet->layout);
    prometheus_append_label(text, rows_text(rows, row, sheet->keys));
    json_object_foreach (labels, key, value) {
        AUTO_FREE char *plain = text_format("label_%s", key);
        for (char *c = plain; *c; c++)
            *c = (char)(isalnum((unsigned char)*c) ? *c : '_');
        char *name = text_copy(plain);
        for (int number = 2; texts_have(&names, name); number++) {
            free(name);
            name = text_format("%s_%d", plain, number);
        }
        texts_add(&names, name);
        buffer_format(text, ",%s=", name);
        prometheus_append_label(text, json_string_value(value));
    }
    buffer_append_text(text, "} 1\n");
}

#define HEAD(family, help) "# HELP " family " " help "\n# TYPE " family " gauge\n"
#define GAUGES(query, family, labels, help)                                                                  \
    {                                                                                                        \
        query, HEAD(family, help), append_sample, family "{" labels "}", 1, {                                \
            "0"                                                                                              \
        }                                                                                                    \
    }
#define OF_DEVICE "host=?,device=?,platform=?,model=?"

const Sheet SHEETS_OF_METRICS[] = {
    GAUGES("gauge_findings", "clfleet_findings", "kind=?,state=?", "Findings that are not over."),
    GAUGES("gauge_rollouts", "clfleet_rollout_devices",
           "model=?,platform=?,cohort=?,subject=?,version_from=?,version_to=?,decision=?",
           "Devices that have moved in a recent rollout, with its decision."),
    GAUGES("gauge_device_findings", "clfleet_device_findings", OF_DEVICE ",kind=?,state=?",
           "Open and acknowledged findings that cover a device."),
    GAUGES("gauge_devices", "clfleet_device_info", OF_DEVICE ",driver=?",
           "Each device that is not retired, with its driver."),
    {"gauge_host_labels",
     HEAD("clfleet_host_labels", "Each host's labels, to join with the others by host."),
     append_host_labels,
     "clfleet_host_labels",
     1,
     {"0"}},
    GAUGES("gauge_silences", "clfleet_host_silenced_until_timestamp_seconds", "host=?",
           "When the silence of a host ends."),
    GAUGES("gauge_last_runs", "clfleet_device_last_run_timestamp_seconds", OF_DEVICE,
           "The start of a device's latest run."),
    GAUGES("gauge_results", "clfleet_device_result", OF_DEVICE ",metric=?,unit=?",
           "A device's latest value of a headline metric, in the unit of the label."),
    {0},
};
