#include "server/alerts/message.h"

#include <string.h>

#include "common/documents/fields.h"

static size_t count_of(const json_t *alerts, const char *event) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(alerts); i++)
        count += text_equal(text_field(json_array_get(alerts, i), "event"), event);
    return count;
}

static bool is_of_analysis(const json_t *finding) {
    return text_equal(text_field(finding, "kind"), "analysis");
}

/* Of the finding, or of the list if that is NULL. The caller frees it. */
static char *link_to(const char *public_url, const json_t *finding) {
    if (!public_url)
        return NULL;
    const char *slash = text_ends_with(public_url, "/") ? "" : "/";
    if (json_object_get(finding, "rollout"))
        return text_format("%s%s?view=drivers", public_url, slash);
    if (is_of_analysis(finding))
        return text_format("%s%s", public_url, slash);
    return text_format("%s%s?view=%s%s", public_url, slash, finding ? "finding&id=" : "findings",
                       finding ? text_field(finding, "id") : "");
}

json_t *message_as_json(const Message *message, const char *public_url) {
    json_t *items = message->alerts ? json_deep_copy(message->alerts) : json_array(), *alert = NULL;
    size_t index = 0, count = json_array_size(items);
    json_array_foreach (items, index, alert) {
        AUTO_FREE char *link = link_to(public_url, json_object_get(alert, "finding"));
        json_object_set_new(alert, "url", link ? json_string(link) : json_null());
    }
    const char *kind = message->weekly ? "weekly" : count == 0 ? "test" : count == 1 ? "alert" : "digest";
    return json_pack("{ss si ss sI sI so so*}", "kind", kind, "format", 1, "id", message->id, "opened",
                     (json_int_t)count_of(items, "opened"), "resolved",
                     (json_int_t)count_of(items, "resolved"), "alerts", items, "weekly",
                     json_deep_copy(message->weekly));
}

/* Takes over `lead`. */
static void add_line(Lines *lines, char *lead, const char *phrase) {
    list_add(lines, (Line){lead, .phrase = text_clean(phrase)});
}

static void link_last(Lines *lines, const char *public_url, const json_t *finding) {
    Line *line = &lines->items[lines->count - 1];
    line->link = link_to(public_url, finding);
    line->is_id = finding && !json_object_get(finding, "rollout") && !is_of_analysis(finding);
    line->label = line->is_id               ? text_field(finding, "id")
                  : is_of_analysis(finding) ? "dashboard"
                  : finding                 ? "rollouts"
                                            : "all findings";
}

static const char *lead_in(const json_t *alert) {
    const json_t *finding = json_object_get(alert, "finding");
    const char *event = text_field(alert, "event"), *state = text_field(finding, "state");
    if (json_object_get(finding, "rollout"))
        return !text_equal(event, "resolved")   ? "Rollout of "
               : text_equal(state, "withdrawn") ? "Withdrawn: "
                                                : "No longer held: ";
    return text_equal(event, "opened")      ? "Opened: "
           : text_equal(state, "accepted")  ? "Accepted as normal: "
           : text_equal(state, "withdrawn") ? "Withdrawn, or merged into another finding: "
                                            : "Resolved: ";
}

static void add_finding(Lines *lines, char *lead, const json_t *finding, const char *public_url) {
    add_line(lines, lead, text_field(finding, "title"));
    link_last(lines, public_url, finding);
}

static void add_alert(Lines *lines, const json_t *alert, const char *public_url) {
    const json_t *finding = json_object_get(alert, "finding");
    add_finding(lines, text_copy(lead_in(alert)), finding, public_url);
    if (json_object_get(finding, "rollout")) {
        add_line(lines, text_copy(""), text_field(finding, "evidence"));
        add_line(lines, text_copy(""), text_field(finding, "next_step"));
    } else if (text_equal(text_field(alert, "event"), "opened")) {
        if (!is_of_analysis(finding)) {
            add_line(lines, text_copy("Evidence: "), text_field(finding, "evidence"));
            add_line(lines, text_copy("Likely cause: "), text_field(finding, "why"));
        }
        add_line(lines, text_copy("Next step: "), text_field(finding, "next_step"));
    }
}

/* What has opened comes first; the outbox has each pass's worst first. */
static void add_storm(Lines *lines, const json_t *alerts, const char *public_url, size_t most_listed) {
    size_t count = json_array_size(alerts), listed = 0;
    add_line(lines,
             text_format("clfleet: %zu opened, %zu resolved.", count_of(alerts, "opened"),
                         count_of(alerts, "resolved")),
             "");
    link_last(lines, public_url, NULL);
    for (size_t i = 0; i < 2 * count && listed < most_listed; i++) {
        const json_t *alert = json_array_get(alerts, i < count ? i : i - count);
        if (text_equal(text_field(alert, "event"), "opened") != (i < count))
            continue;
        add_finding(lines, text_format("- %s", lead_in(alert)), json_object_get(alert, "finding"),
                    public_url);
        listed++;
    }
    if (count > listed)
        add_line(lines, text_format("- and %zu more", count - listed), "");
}

/* It counts what was measured, so that a quiet week is not taken for a good one. */
static void add_weekly(Lines *lines, const json_t *weekly, const char *public_url) {
    static const char *const TROUBLES[][2] = {
        {"troubled_hosts", "Agents in trouble"},
        {"held_rollouts", "Rollouts on hold"},
        {"analysis_troubles", "Reasons why the findings may be out of date"}};
    const json_t *findings = json_object_get(weekly, "findings");
    size_t open = (size_t)fields_integer(weekly, "open"), devices = (size_t)fields_integer(weekly, "devices"),
           hosts = (size_t)fields_integer(weekly, "hosts");
    add_line(lines,
             text_format("clfleet, the week to %.10s: %zu open finding%s, %lld of %zu device%s measured.",
                         text_field(weekly, "to"), open, text_plural(open),
                         fields_integer(weekly, "measured"), devices, text_plural(devices)),
             "");
    link_last(lines, public_url, NULL);
    add_line(lines,
             text_format(
                 "On %zu host%s, %lld opened and %lld ended. Besides the open ones, %lld acknowledged "
                 "and %lld silenced still last.",
                 hosts, text_plural(hosts), fields_integer(weekly, "opened"), fields_integer(weekly, "ended"),
                 fields_integer(weekly, "acknowledged"), fields_integer(weekly, "silenced")),
             "");
    for (size_t i = 0; i < COUNT_OF(TROUBLES); i++)
        if (fields_integer(weekly, TROUBLES[i][0]) > 0)
            add_line(lines, text_format("%s: %lld.", TROUBLES[i][1], fields_integer(weekly, TROUBLES[i][0])),
                     "");
    for (size_t i = 0; i < json_array_size(findings); i++)
        add_finding(lines, text_copy("- "), json_array_get(findings, i), public_url);
    if (open > json_array_size(findings))
        add_line(lines, text_format("- and %zu more", open - json_array_size(findings)), "");
}

Lines message_as_lines(const Message *message, const char *public_url, size_t most_listed) {
    Lines lines = {0};
    if (message->weekly)
        add_weekly(&lines, message->weekly, public_url);
    else if (json_array_size(message->alerts) > 1)
        add_storm(&lines, message->alerts, public_url, most_listed);
    else if (json_array_size(message->alerts) == 1)
        add_alert(&lines, json_array_get(message->alerts, 0), public_url);
    else
        add_line(&lines, text_copy("clfleet: this is a test. Alerts will arrive here."), "");
    return lines;
}

void lines_free(Lines *lines) {
    for (size_t i = 0; i < lines->count; i++) {
        free(lines->items[i].lead);
        free(lines->items[i].phrase);
        free(lines->items[i].link);
    }
    list_free(lines);
}
