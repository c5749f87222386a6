#include "server/report/device_page.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/documents/signing.h"
#include "server/report/chart.h"
#include "server/report/html.h"

#define MOST_FINDINGS "20"
#define MOST_RUNS "6"
#define MOST_CHARTS 6
#define MOST_READINGS 64
#define MOST_CURVES 12

typedef struct {
    Store *store;
    const json_t *row;
    int64_t id;
    Buffer *page;
    Error *error;
} Case;

/* Of a list such as the API's. `more` is further JSON for the filter. NULL on failure. */
static json_t *fetch_list(const Case *c, const char *query, const char *more, const char *limit) {
    AUTO_FREE char *filter = text_format("{\"device_id\":\"%jd\"%s}", (intmax_t)c->id, more);
    AUTO(Rows) *rows = store_query(c->store, query, PARAMETERS(filter, "0", limit), c->error);
    json_t *items = rows ? json_array() : NULL;
    for (size_t row = 0; row < rows_count(rows); row++)
        json_array_append_new(items, json_loads(rows_text(rows, row, 1), JSON_DECODE_INT_AS_REAL, NULL));
    return items;
}

static void write_identity(const Case *c) {
    static const char *const FACTS[][2] = {{"model", "Model"},
                                           {"serial", "Serial number"},
                                           {"part_number", "Part number"},
                                           {"firmware", "Firmware"},
                                           {"uid", "Identifier"},
                                           {"host", "Host"},
                                           {"pci_address", "PCI address"},
                                           {"driver", "Driver"},
                                           {"platform", "OpenCL platform"}};
    buffer_append_text(c->page, "<h2>The device</h2><table>");
    for (size_t i = 0; i < COUNT_OF(FACTS); i++) {
        const json_t *own = json_object_get(c->row, FACTS[i][0]);
        html(c->page, "<tr><th>{}<td>{}", FACTS[i][1],
             words_of_value(own ? own : json_object_get(json_object_get(c->row, "readings"), FACTS[i][0]))
                 .text);
    }
    buffer_append_text(c->page, "</table>\n");
}

static bool write_findings(const Case *c) {
    AUTO(json_t) *findings =
        fetch_list(c, "list_findings", ",\"state\":\"all\",\"signals\":\"0\"", MOST_FINDINGS);
    const json_t *f = NULL;
    size_t index = 0;
    buffer_append_text(c->page, json_array_size(findings) ? "<h2>Findings</h2>"
                                                          : "<h2>Findings</h2><p>There are none.");
    json_array_foreach (findings, index, f)
        html(c->page, "<h3>{}</h3><p class=muted>{}, {}; from {} until {}<p>{}<p>Likely cause: {}\n",
             text_field(f, "title"), text_field(f, "id"), text_field(f, "state"),
             words_of_time(text_field(f, "since")).text,
             text_field(f, "until") ? words_of_time(text_field(f, "until")).text : "now",
             text_field(f, "evidence"), text_field(f, "why"));
    return findings;
}

static void write_siblings(const Case *c, const Survey *survey, const json_t *references) {
    Entry entry;
    buffer_append_text(c->page,
                       "<h2>Against its siblings</h2><table><thead><tr><th>Metric<th>It reads<th>Expected"
                       "<th>Difference in speed<th>Devices<th>Pinned reference<th>Standing\n");
    for (Walk walk = {0}; survey_next(survey, &walk, &entry);) {
        const Metric *metric = &entry.board->metric;
        bool has_failed = place_has_failed(&entry.place);
        if (entry.device->id != c->id ||
            (!has_failed && (isnan(entry.place.value) || role_of(metric->name) != ROLE_SPEED)))
            continue;
        const char *standing = has_failed ? entry_status(&entry) : entry_standing(&entry);
        html(c->page, "<tbody><tr><td>{}<td>{} {}<td>{}<td>{}<td>{}<td>{}<td class='{}'>{}\n", metric->name,
             words_of_number(entry.place.value).text, metric->unit,
             words_of_number(entry.place.reference).text,
             words_of_change(place_change(&entry.place, metric->lower_is_better)).text,
             words_of_number((double)entry.board->count).text,
             words_of_number(assessment_reference_of(&entry, references)).text,
             has_failed || place_is_slow(&entry.place) ? "fail" : "", standing ? standing : "not judged");
    }
    buffer_append_text(c->page, "</table>\n");
}

static void add_dated(Chart *chart, size_t line, const json_t *point, size_t value_at) {
    const char *time = json_string_value(json_array_get(point, 0)),
               *status = json_string_value(json_array_get(point, 3));
    bool has_failed = text_equal(status, "failed") || text_equal(status, "timeout");
    Moment moment = 0;
    if (time && clock_read(time, &moment) && (!status || has_failed || text_equal(status, "ok")))
        list_add(&chart->points,
                 ((ChartPoint){line, (double)moment,
                               has_failed ? NAN : json_number_value(json_array_get(point, value_at))}));
}

/* Each method has a chart of its own. Gives how many there are, or -1. */
static int write_history_of(const Case *c, const char *metric) {
    AUTO(json_t) *filter =
        json_pack("{so ss}", "device_id", json_sprintf("%jd", (intmax_t)c->id), "metric", metric);
    AUTO_FREE char *text = allocated(json_dumps(filter, 0));
    AUTO(Rows) *rows = store_query(c->store, "show_history", PARAMETERS(text), c->error);
    AUTO(json_t) *history = rows ? json_loads(rows_text(rows, 0, 0), JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    const json_t *series = NULL, *band = NULL, *point = NULL;
    size_t s = 0, b = 0, p = 0;
    json_array_foreach (json_object_get(history, "series"), s, series) {
        Chart chart = {metric, text_field(series, "unit"), .is_dated = true};
        json_array_foreach (json_object_get(series, "points"), p, point)
            add_dated(&chart, 0, point, 1);
        json_array_foreach (json_object_get(history, "bands"), b, band) {
            if (html_number(band, "method") != html_number(series, "method") ||
                !json_array_size(json_object_get(band, "points")))
                continue;
            chart.names[0] = "this device";
            chart.names[1] = "its siblings";
            json_array_foreach (json_object_get(band, "points"), p, point)
                add_dated(&chart, 1, point, 2);
        }
        chart_draw(&chart, c->page);
    }
    return rows ? (int)s : -1;
}

/* The metrics of its findings come first. */
static bool write_history(const Case *c) {
    const json_t *signals = json_object_get(c->row, "signals");
    AUTO(Texts) metrics = {0};
    int charts = 0;
    for (size_t i = 0; i < json_array_size(signals); i++)
        if (!text_equal(text_field(json_array_get(signals, i), "kind"), "pattern"))
            texts_add(&metrics, text_copy(text_field(json_array_get(signals, i), "metric")));
    texts_add_items(&metrics, "memory.read compute.fp32 matrix.fp16 transfer.to_device");
    buffer_append_text(c->page, "<h2>History</h2>");
    for (size_t i = 0; i < metrics.count && charts < MOST_CHARTS; i++) {
        if (text_index(metrics.items[i], (const char *const *)metrics.items) < (int)i || !*metrics.items[i] ||
            role_of(metrics.items[i]) != ROLE_SPEED)
            continue;
        int added = write_history_of(c, metrics.items[i]);
        if (added < 0)
            return false;
        charts += added;
    }
    buffer_append_text(c->page, charts ? "" : "<p>It has none in the usual metrics.");
    return true;
}

static bool write_health(const Case *c) {
    AUTO(json_t) *runs = fetch_list(c, "list_runs", "", MOST_RUNS), *names = json_object();
    const json_t *run = NULL;
    const char *name = NULL;
    json_t *unused = NULL;
    size_t index = 0, shown = 0;
    buffer_append_text(c->page, "<h2>Health in its latest runs</h2><table><thead><tr><th>Reading");
    json_array_foreach (runs, index, run) {
        json_object_update(names, json_object_get(run, "health"));
        html(c->page, "<th>{}<small>{}</small>", words_of_time(text_field(run, "started_at")).text,
             words_of_value(json_object_get(json_object_get(run, "context"), "profile")).text);
    }
    AUTO_FREE char *in_order = allocated(json_dumps(names, JSON_SORT_KEYS));
    AUTO(json_t) *sorted = json_loads(in_order, JSON_ALLOW_NUL, NULL);
    json_object_foreach (sorted, name, unused) {
        if (shown++ == MOST_READINGS)
            break;
        html(c->page, "\n<tbody><tr><td>{}", name);
        json_array_foreach (runs, index, run)
            html(c->page, "<td>{}",
                 words_of_value(json_object_get(json_object_get(run, "health"), name)).text);
    }
    buffer_append_text(c->page, shown ? "</table>\n" : "</table><p>These runs carry no readings.\n");
    return runs;
}

/* Nothing has checked a document's curves. */
static void draw_curve(const json_t *curve, Buffer *page) {
    const json_t *lines = json_object_get(curve, "series"), *point = NULL;
    Chart chart = {text_field(curve, "title"), .unit = text_field(json_object_get(curve, "y"), "unit")};
    size_t p = 0;
    for (size_t line = 0; line < min_u64(json_array_size(lines), CHART_MOST_LINES); line++) {
        chart.names[line] =
            json_array_size(lines) > 1 ? text_field(json_array_get(lines, line), "name") : NULL;
        json_array_foreach (json_object_get(json_array_get(lines, line), "points"), p, point)
            if (json_is_number(json_array_get(point, 0)) && json_is_number(json_array_get(point, 1)))
                list_add(&chart.points, ((ChartPoint){line, json_number_value(json_array_get(point, 0)),
                                                      json_number_value(json_array_get(point, 1))}));
    }
    chart_draw(&chart, page);
}

static void write_burn(const json_t *burn, const char *body, Buffer *page) {
    AUTO(json_t) *document = json_loads(body, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const json_t *results = json_object_get(document, "results"), *result = NULL, *curve = NULL;
    size_t r = 0, index = 0, curves = 0;
    html(page, "<h2>Its burn of {}</h2><table>", words_of_time(text_field(burn, "started_at")).text);
    json_array_foreach (results, r, result) {
        bool is_ok = text_equal(text_field(result, "status"), "ok");
        html(page, "<tr><td>{}<td>{} {}", text_field(result, "metric"),
             is_ok ? words_of_number(html_number(result, "value")).text
                   : words_format("%s:", text_field(result, "status")).text,
             text_field(result, is_ok ? "unit" : "reason"));
        for (size_t i = 0; i < json_array_size(json_object_get(result, "notes")); i++)
            html(page, "<small>{}</small>",
                 json_string_value(json_array_get(json_object_get(result, "notes"), i)));
    }
    buffer_append_text(page, "</table>\n");
    json_array_foreach (results, r, result)
        json_array_foreach (json_object_get(result, "curves"), index, curve)
            if (curves++ < MOST_CURVES)
                draw_curve(curve, page);
}

static void write_signed_run(const Rows *runs, size_t row, Buffer *page) {
    const char *id = rows_text(runs, row, 0), *body = rows_text(runs, row, 4);
    size_t size = rows_size(runs, row, 4),
           room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    AUTO_FREE char *encoded = allocated(malloc(room));
    bool is_valid =
        signing_verify(rows_text(runs, row, 2), rows_text(runs, row, 3), body, size, &(Seal){0}, &(Error){0});
    sodium_bin2base64(encoded, room, (const unsigned char *)body, size, sodium_base64_VARIANT_ORIGINAL);
    html(page, "<tbody><tr><td>{}<td><a download='{}.json' href='data:application/json;base64,",
         words_of_time(rows_text(runs, row, 1)).text, id);
    buffer_append_text(page, encoded);
    html(page,
         "'>{}.json</a> <span class={}>{}</span><small>SHA-256 <code>{}</code></small><small>Key "
         "<code>{}</code></small>"
         "<small>Signature <code>{}</code></small>\n",
         id, is_valid ? "pass" : "fail", is_valid ? "signature valid" : "signature invalid",
         digest_of(body, size).hex, rows_text(runs, row, 2), rows_text(runs, row, 3));
}

static bool write_runs(const Case *c) {
    AUTO(Rows) *runs =
        store_query(c->store, "load_report_runs", PARAMETERS(text_of_integer(c->id).text), c->error);
    const json_t *burn = json_object_get(c->row, "burn");
    for (size_t row = 0; row < rows_count(runs); row++)
        if (text_equal(rows_text(runs, row, 0), text_field(burn, "run")))
            write_burn(burn, rows_text(runs, row, 4), c->page);
    buffer_append_text(c->page, "<h2>Signed runs</h2>");
    if (rows_count(runs) == 0) {
        buffer_append_text(
            c->page, "<p>It has none: its runs were imported, or their signed bytes have been dropped.\n");
        return runs;
    }
    buffer_append_text(c->page, "<table>");
    for (size_t row = 0; row < rows_count(runs); row++)
        write_signed_run(runs, row, c->page);
    buffer_append_text(
        c->page,
        "</table><p>Each file is inside this page, exactly as its host signed it with Ed25519. "
        "To check one, set KEY, SIGNATURE and FILE, and run:<pre>"
        "echo MCowBQYDK2VwAyEA$KEY | base64 -d > key.der\n"
        "echo $SIGNATURE | base64 -d > run.sig\n"
        "openssl pkeyutl -verify -pubin -keyform DER -inkey key.der -rawin -in $FILE -sigfile run.sig"
        "</pre>\n");
    return true;
}

bool device_page_write(Store *store, const Assessment *assessment, const Survey *survey,
                       const json_t *references, Buffer *page, Error *error) {
    const Case c = {store, assessment->row, (int64_t)html_number(assessment->row, "device_id"), page, error};
    write_identity(&c);
    if (!write_findings(&c))
        return false;
    write_siblings(&c, survey, references);
    return write_history(&c) && write_health(&c) && write_runs(&c);
}
