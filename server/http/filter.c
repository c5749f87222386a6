#include "server/http/filter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "server/findings/finding.h"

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
    char *midnight = text_format("%sT00:00:00Z", value);
    bool ok = clock_parse(value, &timestamp) || clock_parse(midnight, &timestamp);
    free(midnight);
    if (ok)
        json_object_set_new(filter, name, json_string(timestamp.text));
    return ok || fail_invalid(error, "must be like 2026-12-01 or 2026-12-01T03:00:00Z; a + is written %%2B");
}

static bool check_list(const char *list, const char *const *names, const char *extra, Error *error) {
    char *copy = text_copy(list), *rest = copy;
    bool ok = true;
    for (const char *item = NULL; ok && (item = strsep(&rest, ","));)
        ok = text_index(item, names) >= 0 || text_equal(item, extra);
    free(copy);
    if (ok)
        return true;
    char *choices = text_join(names, ", ");
    error_set(error, ERROR_INVALID, "must be %s%sone or several of these, with commas between: %s",
              extra ? extra : "", extra ? ", or " : "", choices);
    free(choices);
    return false;
}

bool filter_add(json_t *filter, const char *name, const char *value, Error *error) {
    long long number = 0;
    if (!value || !*value || !text_is_utf8(value))
        return fail_invalid(error, "needs a value, in UTF-8");
    if (text_equal(name, "label"))
        return add_label(filter, value, error);
    if (json_object_get(filter, name))
        return fail_invalid(error, "is given twice");
    if (text_equal(name, "from") || text_equal(name, "to"))
        return add_time(filter, name, value, error);
    if (text_equal(name, "limit") && !text_to_number(value, 1, FILTER_MAX_LIMIT, &number))
        return fail_invalid(error, "must be a whole number from 1 to %d", FILTER_MAX_LIMIT);
    if (text_equal(name, "cursor") && !text_to_number(value, 0, LLONG_MAX, &number))
        return fail_invalid(error, "must be the 'next' of an earlier page");
    if ((text_equal(name, "state") && !check_list(value, STATE_NAMES, "all", error)) ||
        (text_equal(name, "kind") && !check_list(value, KIND_NAMES, NULL, error)))
        return false;
    json_object_set_new(filter, name, json_string(value));
    return true;
}
