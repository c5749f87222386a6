#include "server/alerts/message.h"

#include <string.h>

#define LINES_IN_DIGEST 10
#define MOST_PHRASE_BYTES 600 /* so that a digest fits a chat's limit, however it is escaped */
#define ZERO_WIDTH_SPACE "\u200b"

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

static json_t *compose_plain(const char *id, const json_t *alerts, const char *public_url) {
    json_t *items = json_deep_copy(alerts), *alert = NULL;
    size_t index = 0;
    json_array_foreach (items, index, alert) {
        AUTO_FREE char *link = link_to(public_url, json_object_get(alert, "finding"));
        json_object_set_new(alert, "url", link ? json_string(link) : json_null());
    }
    size_t count = json_array_size(alerts);
    return json_pack("{ss si ss sI sI so}", "kind",
                     count == 0   ? "test"
                     : count == 1 ? "alert"
                                  : "digest",
                     "format", 1, "id", id, "opened", (json_int_t)count_of(alerts, "opened"), "resolved",
                     (json_int_t)count_of(alerts, "resolved"), "alerts", items);
}

/* Neither chat has a way to quote everything. An invisible space breaks up mentions (@channel), links
 * (http://, www.) and, in Slack, styles. */
static void append_character(Buffer *text, Dialect dialect, const char *start, const char *c) {
    const char *entity = *c == '&' ? "&amp;" : *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : NULL;
    bool is_style = strchr("*_~`", *c);
    if (dialect == DIALECT_MATTERMOST && (is_style || strchr("\\[]#|$", *c)))
        buffer_append_text(text, "\\");
    if (dialect == DIALECT_SLACK && is_style)
        buffer_append_text(text, ZERO_WIDTH_SPACE);
    buffer_append(text, entity ? entity : c, entity ? strlen(entity) : 1);
    if (*c == '@' || (*c == ':' && c[1] != ' ') || (dialect == DIALECT_SLACK && is_style) ||
        (*c == '.' && c - start >= 3 && strncasecmp(c - 3, "www", 3) == 0))
        buffer_append_text(text, ZERO_WIDTH_SPACE);
}

/* Findings quote agents: their hosts, models, drivers and reasons. */
static void append_phrase(Buffer *text, Dialect dialect, const char *before, const char *phrase) {
    AUTO_FREE char *clean = text_clean(phrase);
    const char *c = clean;
    buffer_append_text(text, before);
    for (size_t end = text->size + MOST_PHRASE_BYTES; *c && (text->size < end || (*c & 0xc0) == 0x80); c++)
        append_character(text, dialect, clean, c);
    buffer_append_text(text, *c ? "\u2026" : "");
}

static void append_link(Buffer *text, Dialect dialect, const char *public_url, const json_t *finding) {
    AUTO_FREE char *link = link_to(public_url, finding);
    const char *label = json_object_get(finding, "rollout") ? "rollouts"
                        : is_of_analysis(finding)           ? "dashboard"
                        : finding                           ? text_field(finding, "id")
                                                            : "all findings";
    if (link && dialect == DIALECT_SLACK) {
        size_t plain = strcspn(link, "&");
        buffer_format(text, " <%.*s%s%s|%s>", (int)plain, link, link[plain] ? "&amp;" : "",
                      link + plain + (link[plain] != '\0'), label);
    } else if (link) {
        buffer_format(text, " [%s](%s)", label, link);
    } else if (finding && !json_object_get(finding, "rollout") && !is_of_analysis(finding)) {
        buffer_format(text, " (%s)", label);
    }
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

static void append_headline(Buffer *text, Dialect dialect, const json_t *alert, const char *public_url) {
    const json_t *finding = json_object_get(alert, "finding");
    append_phrase(text, dialect, lead_in(alert), text_field(finding, "title"));
    append_link(text, dialect, public_url, finding);
}

/* What has opened comes first; the outbox has each pass's worst first. */
static void append_digest(Buffer *text, Dialect dialect, const json_t *alerts, const char *public_url) {
    size_t count = json_array_size(alerts), lines = 0;
    buffer_format(text, "clfleet: %zu opened, %zu resolved.", count_of(alerts, "opened"),
                  count_of(alerts, "resolved"));
    append_link(text, dialect, public_url, NULL);
    for (size_t i = 0; i < 2 * count && lines < LINES_IN_DIGEST; i++) {
        const json_t *alert = json_array_get(alerts, i < count ? i : i - count);
        if (text_equal(text_field(alert, "event"), "opened") != (i < count))
            continue;
        buffer_append_text(text, "\n- ");
        append_headline(text, dialect, alert, public_url);
        lines++;
    }
    if (count > lines)
        buffer_format(text, "\n- and %zu more", count - lines);
}

static json_t *compose_chat(Dialect dialect, const json_t *alerts, const char *public_url) {
    const json_t *first = json_array_get(alerts, 0), *finding = json_object_get(first, "finding");
    AUTO(Buffer) text = {0};
    if (!first)
        buffer_append_text(&text, "clfleet: this is a test. Alerts will arrive here.");
    else if (json_array_size(alerts) > 1)
        append_digest(&text, dialect, alerts, public_url);
    else
        append_headline(&text, dialect, first, public_url);
    if (json_array_size(alerts) == 1 && json_object_get(finding, "rollout")) {
        append_phrase(&text, dialect, "\n", text_field(finding, "evidence"));
        append_phrase(&text, dialect, "\n", text_field(finding, "next_step"));
    } else if (json_array_size(alerts) == 1 && count_of(alerts, "opened") == 1) {
        if (!is_of_analysis(finding)) {
            append_phrase(&text, dialect, "\nEvidence: ", text_field(finding, "evidence"));
            append_phrase(&text, dialect, "\nLikely cause: ", text_field(finding, "why"));
        }
        append_phrase(&text, dialect, "\nNext step: ", text_field(finding, "next_step"));
    }
    json_t *message = json_pack("{ss}", "text", text.data);
    if (dialect == DIALECT_SLACK)
        json_object_update_new(message, json_pack("{ss sb}", "parse", "none", "unfurl_links", false));
    return message;
}

char *message_compose(Dialect dialect, const char *id, const json_t *alerts, const char *public_url) {
    AUTO(json_t) *message = dialect == DIALECT_JSON ? compose_plain(id, alerts, public_url)
                                                    : compose_chat(dialect, alerts, public_url);
    return allocated(json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(7)));
}
