#include "server/report/batch_page.h"

#include <math.h>

#include "common/documents/fields.h"
#include "server/report/html.h"
#include "server/report/report.h"

static const char STYLE[] =
    "body{font:13px/1.45 system-ui,sans-serif;color:#1a202c;background:#fff;max-width:1100px;margin:24px "
    "auto;"
    "padding:0 16px}h1{font-size:21px;margin:0}h2{font-size:16px;margin:26px 0 6px;break-after:avoid}"
    "h3{font-size:13px;margin:12px 0 0}p{margin:4px 0}table{border-collapse:collapse;width:100%}"
    "th,td{text-align:left;vertical-align:top;padding:4px 10px 4px 0;border-top:1px solid #d5d9e0}"
    "td,code{overflow-wrap:anywhere}td:first-child{overflow-wrap:normal}tbody,figure{break-inside:avoid}"
    ".why td{border:0;padding-top:0}small,.muted{color:#5a6577}small{display:block}"
    ".verdict{font-size:16px;margin:14px 0;padding:8px 12px;border:2px solid}"
    ".pass{color:#1f62a8}.fail{color:#b8440b;font-weight:600}.untested{color:#7a5c00;font-weight:600}"
    "figure{display:inline-block;vertical-align:top;width:340px;margin:8px 14px 4px 0}"
    "svg text{font-size:10px;fill:#5a6577}svg path{fill:none;stroke-width:1.4}circle{fill:#0072b2}"
    ".grid{stroke:#e3e6eb}.failed{stroke:#b8440b}.line0{stroke:#0072b2}.line1{stroke:#4d5563;stroke-"
    "dasharray:4 3}"
    ".line2{stroke:#009e73;stroke-dasharray:1 2}.key0{color:#0072b2}.key1{color:#4d5563}.key2{color:#009e73}"
    ".key0:before{content:'\\2014 '}.key1:before{content:'- - '}.key2:before{content:'... '}"
    "pre{white-space:pre-wrap}@media print{body{margin:0;font-size:11px}figure{width:300px}}";

static char *title_of(const json_t *filter) {
    Buffer title = {0};
    const char *key = NULL;
    json_t *value = NULL;
    buffer_append_text(&title, text_field(filter, "device") ? "Device report:" : "Acceptance report:");
    json_object_foreach (json_object_get(filter, "label"), key, value)
        buffer_format(&title, " %s=%s", key, json_string_value(value));
    for (const char *const *name = NAMES("host", "model", "device"); *name; name++)
        if (text_field(filter, *name))
            buffer_format(&title, " %s", text_field(filter, *name));
    return title.data;
}

static void write_held(const Held *held, const char *lead, Buffer *page) {
    if (held->metrics == 0)
        buffer_append_text(page, "<td class=muted>none");
    else
        html(page, "<td><span class='{}'>{}</span><small>{}</small><small>{}</small>",
             held->has_failed ? "fail" : "", held->has_failed ? "slow" : lead,
             held->is_of_device ? words_format("%s %s", words_of_change(held->change).text, held->metric).text
                                : "",
             words_format("%zu metric%s", held->metrics, text_plural(held->metrics)).text);
}

static void write_health(const Assessment *assessment, Buffer *page) {
    const json_t *readings = json_object_get(assessment->row, "readings");
    double share = assessment_limit_share(assessment), temperature = html_number(readings, "temperature_c");
    bool is_read = !isnan(temperature) || json_object_get(readings, "ecc_uncorrected") ||
                   json_object_get(readings, "pcie_width");
    html(page, "<td class='{}'>{}",
         assessment->is_below_limit ? "fail"
         : isnan(share)             ? "muted"
                                    : "",
         isnan(share) ? "not known" : words_format("%.0f%%", share).text);
    html(page, "<td class='{}'>{}<small>{}</small>",
         assessment->is_unhealthy ? "fail"
         : is_read                ? ""
                                  : "muted",
         assessment->is_unhealthy ? "fault"
         : is_read                ? "read"
                                  : "not read",
         isnan(temperature) ? "" : words_format("%.0f \u00b0C", temperature).text);
}

static void write_burn(const json_t *burn, Buffer *page) {
    const char *status = text_field(burn, "status");
    double droop = html_number(json_object_get(burn, "figures"), BURN_PREFIX "droop");
    if (!burn)
        buffer_append_text(page, "<td class=muted>none");
    else if (text_equal(status, "ok"))
        html(page, "<td>passed {}<small>{}</small>", clock_describe(html_number(burn, "seconds")).text,
             isnan(droop) ? "" : words_format("droop %.1f%%", droop).text);
    else
        buffer_append_text(page, text_equal(status, "skipped") ? "<td class=untested>incomplete"
                                                               : "<td class=fail>failed");
}

static void write_row(const Assessment *assessment, Buffer *page) {
    const json_t *row = assessment->row;
    const char *verdict = ACCEPTANCE_NAMES[assessment->verdict];
    const json_t *serial = json_object_get(json_object_get(row, "readings"), "serial");
    html(page, "<tbody data-verdict={}><tr><td class={}>{}<td>{}<small>{}</small><td>{}<small>{}</small>",
         verdict, verdict, verdict, text_field(row, "host"), text_field(row, "uid"), text_field(row, "model"),
         serial ? words_format("serial %s", words_of_value(serial).text).text : "");
    write_held(&assessment->siblings, words_format("among %zu", assessment->sibling_count + 1).text, page);
    write_held(&assessment->reference, "pinned", page);
    write_health(assessment, page);
    write_burn(fields_get(row, "burn"), page);
    html(page, "<td>{}\n", words_of_time(text_field(row, "last_run_at")).text);
    for (size_t i = 0; i < assessment->reasons.count; i++)
        html(page, "<tr class=why><td><td colspan=8>{}\n", assessment->reasons.items[i]);
}

void batch_page_begin(const Batch *batch, const json_t *filter, Buffer *page) {
    static const char *const HEADLINES[] = {"Passed.", "Not proven.", "Failed."};
    AUTO_FREE char *title = title_of(filter);
    size_t counts[ACCEPTANCE_FAIL + 1] = {0};
    for (size_t i = 0; i < batch->count; i++)
        counts[batch->items[i].verdict]++;
    html(page,
         "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
         "<meta http-equiv=Content-Security-Policy content=\"" REPORT_POLICY "\"><title>{}</title><style>",
         title);
    buffer_append_text(page, STYLE);
    html(page,
         "</style>\n<h1>{}</h1><p class=muted>Made on {} by clfleet " CLFLEET_VERSION ". Times are in UTC.",
         title, words_of_time(clock_now().text).text);
    if (text_field(filter, "from"))
        html(page, " Only measurements from {} on count as a test.",
             words_of_time(text_field(filter, "from")).text);
    html(page, batch->burn_s > 0 ? " A burn of {} is required." : " No burn is required.",
         clock_describe(batch->burn_s).text);
    buffer_append_text(
        page, batch->is_simulated ? "<p class=untested>Simulated data: no hardware measured this." : "");
    buffer_format(
        page,
        "\n<p class='verdict %s'><b>%s</b> %zu passed, %zu failed, %zu not yet tested.\n"
        "<table><thead><tr><th>Verdict<th>Host and device<th>Model<th>Siblings<th>Reference<th>Of its limit"
        "<th>Sensors<th>Burn<th>Last run\n",
        ACCEPTANCE_NAMES[batch->verdict], HEADLINES[batch->verdict], counts[ACCEPTANCE_PASS],
        counts[ACCEPTANCE_FAIL], counts[ACCEPTANCE_UNTESTED]);
    for (int verdict = ACCEPTANCE_FAIL; verdict >= ACCEPTANCE_PASS; verdict--)
        for (size_t i = 0; i < batch->count; i++)
            if ((int)batch->items[i].verdict == verdict)
                write_row(&batch->items[i], page);
    buffer_append_text(page, "</table>\n");
}

void batch_page_end(Buffer *page) {
    buffer_append_text(
        page,
        "<h2>How to read this</h2><p class=muted>A device passes if it has no fault that still lasts, and "
        "its "
        "speed has been held against its siblings, a pinned reference or the limit that its clocks and "
        "design "
        "allow. Siblings are the devices of its model in the whole fleet. The two columns give its worst "
        "metric "
        "that does not depend on the host, as a difference in speed. A burn is sustained load in which every "
        "result is checked, and its droop is the speed lost from its first minute to its last.\n</html>\n");
}
