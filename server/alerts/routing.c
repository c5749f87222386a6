#include "server/alerts/routing.h"

#include <string.h>

#include "common/cli/phrase.h"

#define BLANKS " \t"

/* By the least level that a route takes; see sql/functions/level_of.sql. */
static const char *const SEVERITIES[] = {"info", "warning", "critical", "none", NULL};

/* Up to the next blank that is not between double quotes, which are dropped. The caller frees it. */
static char *take_word(const char **text, Error *error) {
    Buffer word = {0};
    bool is_quoted = false;
    buffer_append_text(&word, "");
    for (; **text && (is_quoted || !strchr(BLANKS ",;", **text)); ++*text) {
        is_quoted ^= **text == '"';
        buffer_append(&word, *text, **text != '"');
    }
    if (!is_quoted && strchr(BLANKS, **text))
        return word.data;
    buffer_free(&word);
    return fail_null(
        error, ERROR_INVALID,
        is_quoted ? "a double quote is not closed"
                  : "blanks go between conditions, and no commas; give each label a 'label=' of its own");
}

static bool add_label(json_t *route, const char *label, Error *error) {
    size_t length = strcspn(label, "=");
    if (length == 0 || !label[length] || !label[length + 1] || !text_is_utf8(label))
        return fail_invalid(error,
                            "a label is given as label=KEY=VALUE, in UTF-8 and without blanks around the =");
    json_object_update_missing_new(route, json_pack("{s{}}", "labels"));
    json_t *labels = json_object_get(route, "labels");
    json_object_update_missing_new(labels, json_pack("{s%[]}", label, length));
    return json_array_append_new(json_object_getn(labels, label, length), json_string(label + length + 1)) ==
           0;
}

static bool add_severity(json_t *route, const char *word, Error *error) {
    int level = phrase_take_word(&word, SEVERITIES);
    if (level < 0 || *word || json_object_get(route, "level"))
        return fail_invalid(error,
                            "the least severity is given once, as severity=info, warning, critical or none");
    return json_object_set_new(route, "level", json_integer(level)) == 0;
}

static bool add_condition(json_t *route, const char *word, Error *error) {
    if (strncasecmp(word, "label=", strlen("label=")) == 0)
        return add_label(route, word + strlen("label="), error);
    if (strncasecmp(word, "severity=", strlen("severity=")) == 0)
        return add_severity(route, word + strlen("severity="), error);
    if (strcasecmp(word, "weekly") == 0)
        return json_object_set_new(route, "weekly", json_true()) == 0;
    return fail_invalid(error,
                        "one address may be followed by label=KEY=VALUE, severity=LEVEL and weekly, and by "
                        "nothing like '%.*s'",
                        (int)min_u64(max_u64(phrase_word_length(word), 1), strlen("severity")), word);
}

json_t *routing_read(const char *conditions, Error *error) {
    AUTO(json_t) *route = json_object();
    while (*(conditions += strspn(conditions, BLANKS))) {
        AUTO_FREE char *word = take_word(&conditions, error);
        if (!word || !add_condition(route, word, error))
            return NULL;
    }
    json_object_update_missing_new(route, json_pack("{si}", "level", 0));
    if (text_equal(SEVERITIES[json_integer_value(json_object_get(route, "level"))], "none") &&
        !json_object_get(route, "weekly"))
        return fail_null(error, ERROR_INVALID, "with severity=none and without weekly, it would get nothing");
    return json_incref(route);
}

char *routing_describe(const json_t *routes) {
    Buffer text = {0};
    for (size_t i = 0; i < json_array_size(routes); i++) {
        const json_t *route = json_array_get(routes, i);
        const char *key = NULL;
        json_t *values = NULL;
        buffer_format(&text, "%sseverity=%s", i ? ", or " : "",
                      SEVERITIES[json_integer_value(json_object_get(route, "level"))]);
        json_object_foreach (json_object_get(route, "labels"), key, values)
            for (size_t j = 0; j < json_array_size(values); j++)
                buffer_format(&text, " label=%s=%s", key, json_string_value(json_array_get(values, j)));
        buffer_append_text(&text, json_object_get(route, "weekly") ? " weekly" : "");
    }
    return text.data;
}
