/* What can be exported, and how its rows are written. */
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

#define GAUGES(query, family, labels, help)                                                                  \
    {                                                                                                        \
        query, "# HELP " family " " help "\n# TYPE " family " gauge\n", append_sample,                       \
            family "{" labels "}", 1, {                                                                      \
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
    GAUGES("gauge_last_runs", "clfleet_device_last_run_timestamp_seconds", OF_DEVICE,
           "The start of a device's latest run."),
    GAUGES("gauge_results", "clfleet_device_result", OF_DEVICE ",metric=?,unit=?",
           "A device's latest value of a headline metric, in the unit of the label."),
    {0},
};
