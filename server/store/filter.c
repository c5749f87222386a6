#include "server/store/filter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli/phrase.h"
#include "common/os/clock.h"
#include "common/uuid.h"
#include "server/findings/finding.h"

#define DEFAULT_LIMIT 1000
#define MOST_SIGNALS 1000

static bool add_label(json_t *filter, const char *label, Error *error) {
    size_t key_length = strcspn(label, "=");
    if (key_length == 0 || !label[key_length])
        return fail_invalid(error, "must be KEY=VALUE");
    if (!json_object_get(filter, "label"))
        json_object_set_new(filter, "label", json_object());
    json_t *labels = json_object_get(filter, "label");
    if (json_object_getn(labels, label, key_length))
        return fail_invalid(error, "names one key twice");
    json_object_setn_new(labels, label, key_length, json_string(label + key_length + 1));
    return true;
}

/* A bare date is its first moment in UTC. */
static bool add_time(json_t *filter, const char *name, const char *value, Error *error) {
    Timestamp timestamp;
    AUTO_FREE char *midnight = text_format("%sT00:00:00Z", value);
    bool ok = clock_parse(value, &timestamp) || clock_parse(midnight, &timestamp);
    if (ok)
        json_object_set_new(filter, name, json_string(timestamp.text));
    return ok || fail_invalid(error, "must be like 2026-12-01 or 2026-12-01T03:00:00Z; a + is written %%2B");
}

static bool check_list(const char *list, const char *const *names, const char *extra, Error *error) {
    AUTO_FREE char *copy = text_copy(list);
    char *rest = copy;
    bool ok = true;
    for (const char *item = NULL; ok && (item = strsep(&rest, ","));)
        ok = text_index(item, names) >= 0 || text_equal(item, extra);
    if (ok)
        return true;
    AUTO_FREE char *choices = text_join(names, ", ");
    return fail_invalid(error, "must be %s%sone or several of these, with commas between: %s",
                        extra ? extra : "", extra ? ", or " : "", choices);
}

static bool add_side(json_t *filter, const char *side, Error *error) {
    const char *name = side + strcspn(side, ":") + (strchr(side, ':') != NULL);
    if (!(text_starts_with(side, "host:") && *name) &&
        !(text_starts_with(side, "run:") && uuid_is_valid(name)) &&
        !(text_starts_with(side, "device:") && text_to_number(name, 0, LLONG_MAX, &(long long){0})))
        return fail_invalid(error, "must be host:NAME, device:ID or run:UUID");
    if (!json_object_get(filter, "of"))
        json_object_set_new(filter, "of", json_array());
    json_array_append_new(json_object_get(filter, "of"), json_string(side));
    return json_array_size(json_object_get(filter, "of")) <= FILTER_MOST_SIDES ||
           fail_invalid(error, "may be given %d times at most", FILTER_MOST_SIDES);
}

static bool are_ids(const char *list) {
    AUTO_FREE char *copy = text_copy(list);
    char *rest = copy;
    bool ok = true;
    for (const char *item = NULL; ok && (item = strsep(&rest, ","));)
        ok = text_to_number(item, 0, LLONG_MAX, &(long long){0});
    return ok;
}

static bool check_arrangement(const char *name, const char *value, Error *error) {
    static const char *const SORTS[] = {"change", "value", "noise", "time", "host", "driver", "metric", NULL};
    static const char *const CHOICES[][3] = {
        {"form", "brief", "full"},     {"subject", "kernel", "firmware"},     {"with", "trouble"},
        {"order", "oldest", "newest"}, {"left_out", "by_admin", "disturbed"}, {"follow", "card"}};
    long long number = 0;
    if (text_equal(name, "limit") && !text_to_number(value, 1, FILTER_MAX_LIMIT, &number))
        return fail_invalid(error, "must be a whole number from 1 to %d", FILTER_MAX_LIMIT);
    if (text_equal(name, "cursor") && !text_to_number(value, 0, LLONG_MAX / 2, &number))
        return fail_invalid(error, "must be the 'next' of an earlier page");
    if (text_equal(name, "signals") && !text_to_number(value, 0, MOST_SIGNALS, &number))
        return fail_invalid(error, "must be a whole number from 0 to %d", MOST_SIGNALS);
    if ((text_equal(name, "sample") || text_equal(name, "mark")) &&
        !text_to_number(value, 1, LLONG_MAX, &number))
        return fail_invalid(error, "must be a whole number above 0");
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++)
        if (text_equal(name, CHOICES[i][0]) && !text_equal(value, CHOICES[i][1]) &&
            !text_equal(value, CHOICES[i][2]))
            return fail_invalid(error, "must be %s%s%s", CHOICES[i][1], CHOICES[i][2] ? " or " : "",
                                CHOICES[i][2] ? CHOICES[i][2] : "");
    if (text_equal(name, "sort") && text_index(value + (*value == '-'), SORTS) < 0)
        return fail_invalid(
            error, "must be change, value, noise, time, host, driver or metric; a - before it reverses it");
    if (text_equal(name, "split") && !text_equal(value, "driver") && !text_equal(value, "host") &&
        !text_starts_with(value, "label:"))
        return fail_invalid(error, "must be driver, host or label:KEY");
    return true;
}

bool filter_add(json_t *filter, const char *name, const char *value, Error *error) {
    if (!value || !*value || !text_is_utf8(value))
        return fail_invalid(error, "needs a value, in UTF-8");
    if (text_equal(name, "label"))
        return add_label(filter, value, error);
    if (text_equal(name, "of"))
        return add_side(filter, value, error);
    if (json_object_get(filter, name))
        return fail_invalid(error, "is given twice");
    if (text_equal(name, "from") || text_equal(name, "to"))
        return add_time(filter, name, value, error);
    if (text_equal(name, "burn") && !phrase_read_span(value, &(double){0}, error))
        return false;
    if (text_equal(name, "device_id") && !are_ids(value))
        return fail_invalid(error, "must be a device's id, or several with commas between");
    if (!check_arrangement(name, value, error) ||
        (text_equal(name, "state") && !check_list(value, STATE_NAMES, "all", error)) ||
        (text_equal(name, "kind") && !check_list(value, KIND_NAMES, NULL, error)))
        return false;
    json_object_set_new(filter, name, json_string(value));
    return true;
}

bool filter_follow_renames(json_t *filter, Store *store, Error *error) {
    const char *host = text_field(filter, "host");
    AUTO(Rows) *rows = host ? store_query(store, "find_present_name", PARAMETERS(host), error) : NULL;
    if (rows)
        json_object_set_new(filter, "host", json_string(rows_text(rows, 0, 0)));
    return !host || rows;
}

bool filter_names_few(const json_t *filter) {
    return json_object_get(filter, "device_id") || json_object_get(filter, "host");
}

size_t filter_limit(const json_t *filter) {
    return text_field(filter, "limit") ? strtoul(text_field(filter, "limit"), NULL, 10) : DEFAULT_LIMIT;
}

size_t filter_cursor(const json_t *filter) {
    return text_field(filter, "cursor") ? strtoul(text_field(filter, "cursor"), NULL, 10) : 0;
}
