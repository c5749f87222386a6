#include "server/commands/api.h"

#include <string.h>

#include "common/documents/fields.h"
#include "common/os/clock.h"
#include "common/os/log.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/commands/remote.h"
#include "server/handlers/route_table.h"
#include "server/store/filter.h"

#define POLL_S 0.3
#define FINDINGS_PATIENCE_S 15
#define REVIEW_PATIENCE_S 600 /* a large fleet's reviews rest for minutes */

bool api_is_remote(const Settings *settings) {
    return settings_get(settings, "server");
}

/* An empty list could otherwise pass for good news. */
static bool look_up_host(const Settings *settings, json_t *filter, Error *error) {
    const char *given = settings_get(settings, "host");
    AUTO(json_t) *asked = json_pack("{ss}", "host", given),
                 *hosts = api_list(settings, "hosts", asked, error);
    json_t *name = json_object_get(json_array_get(hosts, 0), "host");
    if (hosts && !name)
        log_warning("there is no host %s", given);
    else if (json_is_string(name) && !text_equal(json_string_value(name), given)) {
        log_warning("%s is now called %s", given, json_string_value(name));
        json_object_set(filter, "host", name);
    }
    return hosts;
}

json_t *api_filter(const Settings *settings, Error *error) {
    AUTO(json_t) *filter = json_object();
    for (const char *const *name = NAMES("host", "device", "model", "platform", "driver", "metric", "state",
                                         "kind", "label", "from", "subject");
         *name; name++)
        if (settings_get(settings, *name) &&
            !filter_add(filter, *name, settings_get(settings, *name), error)) {
            error_add_context(error, "--%s", *name);
            return NULL;
        }
    return !settings_get(settings, "host") || look_up_host(settings, filter, error) ? json_incref(filter)
                                                                                    : NULL;
}

bool api_set_text(json_t *body, const char *name, const char *text, Error *error) {
    return json_object_set_new(body, name, json_string(text)) == 0 ||
           fail_invalid(error, "%s: must be UTF-8", name);
}

json_t *api_body(const Settings *settings, const char *const *names, Error *error) {
    AUTO(json_t) *body = json_object();
    for (; *names; names++) {
        AUTO_FREE char *field = text_copy(*names);
        for (char *dash = field; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (settings_get(settings, *names) &&
            !api_set_text(body, field, settings_get(settings, *names), error))
            return NULL;
    }
    return json_incref(body);
}

bool api_set_label(json_t *body, const Settings *settings, Error *error) {
    const char *label = settings_get(settings, "label");
    return !label || filter_add(body, "label", label, error) || fail_within(error, "--label");
}

/* The caller frees `argument`. */
static const Route *find_route(const char *method, const char *path, char **argument, Error *error) {
    AUTO_FREE char *whole = text_format("/api/v1/%s", path);
    for (const Route *route = ROUTES; route->method; route++)
        if (text_equal(route->method, method) && (*argument = route_match(route, whole)))
            return route;
    return fail_null(error, ERROR_ABSENT, "there is no route %s", whole);
}

static json_t *list_here(const Settings *settings, const char *path, json_t *filter, Error *error) {
    AUTO_FREE char *argument = NULL;
    const Route *route = find_route("GET", path, &argument, error);
    Store *store = route ? database_open(settings, error) : NULL;
    if (!store || !filter_follow_renames(filter, store, error))
        return NULL;
    AUTO_FREE char *text = allocated(json_dumps(filter, 0));
    AUTO(Rows) *rows = store_query(store, route->query, PARAMETERS(text, "0", NULL), error);
    json_t *items = rows ? json_array() : NULL;
    for (size_t row = 0; row < rows_count(rows); row++)
        json_array_append_new(items, allocated(json_loads(rows_text(rows, row, 1), 0, NULL)));
    return items;
}

static json_t *list_there(const Settings *settings, const char *path, json_t *filter, Error *error) {
    AUTO(json_t) *items = json_array();
    json_object_set_new(filter, "limit", json_sprintf("%d", FILTER_MAX_LIMIT));
    for (bool has_more = true; has_more;) {
        AUTO(json_t) *page = remote_call(settings, &(RemoteCall){path, .filter = filter}, error);
        if (!page)
            return NULL;
        if (json_array_extend(items, json_object_get(page, "items")) != 0)
            return fail_null(error, ERROR_FAILED, "%s did not answer with a list",
                             settings_get(settings, "server"));
        has_more =
            text_field(page, "next") && json_object_set(filter, "cursor", json_object_get(page, "next")) == 0;
    }
    return json_incref(items);
}

json_t *api_list(const Settings *settings, const char *path, const json_t *filter, Error *error) {
    AUTO(json_t) *copy = filter ? json_deep_copy(filter) : json_object();
    return api_is_remote(settings) ? list_there(settings, path, copy, error)
                                   : list_here(settings, path, copy, error);
}

static json_t *act_here(const Settings *settings, const char *path, json_t *body, Error *error) {
    AUTO_FREE char *argument = NULL;
    const Route *route = find_route("POST", path, &argument, error);
    Store *store = route ? database_open(settings, error) : NULL;
    const Actor actor = actor_of_command();
    return store ? route->act(&(Call){store, &actor, route->pattern, argument, body}, error) : NULL;
}

static json_t *act_there(const Settings *settings, const char *path, const json_t *body, Error *error) {
    AUTO_FREE char *text = allocated(json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    return remote_call(settings, &(RemoteCall){path, .body = text}, error);
}

json_t *api_act(const Settings *settings, const char *path, json_t *body, Error *error) {
    AUTO(json_t) *given = body ? json_incref(body) : json_object();
    json_t *reply = api_is_remote(settings) ? act_there(settings, path, given, error)
                                            : act_here(settings, path, given, error);
    if (reply && settings_is_on(settings, "json"))
        print_json(reply);
    return reply;
}

json_t *api_act_on(const Settings *settings, const char *things, const char *verb, json_t *body,
                   Error *error) {
    const char *id = settings->operands.items[0];
    AUTO_FREE char *path = text_format("%s/%s/%s", things, id, verb);
    if (!*id || strpbrk(id, "/."))
        return fail_null(error, ERROR_ABSENT, "there is no '%s' among the %s", id, things);
    return api_act(settings, path, body, error);
}

bool api_say(const Settings *settings, const char *format, ...) {
    char line[2048];
    text_store_arguments(line, format);
    if (!settings_is_on(settings, "json"))
        print_line("%s", line);
    return true;
}

/* The steps of pass_run, which the server takes by itself: the news so far, their reviews, and a review that
 * those made urgent. */
static bool await_server(const Settings *settings, PassKind kind, bool *is_behind, Error *error) {
    static const char *const TURNS[] = {"turn", "urgent_turn"};
    double deadline_s = clock_seconds() + (kind == PASS_FINDINGS ? FINDINGS_PATIENCE_S : REVIEW_PATIENCE_S);
    Moment start = 0;
    json_int_t awaited = 0;
    for (size_t step = 0; clock_seconds() < deadline_s; clock_sleep(POLL_S)) {
        AUTO(json_t) *state = remote_call(settings, &(RemoteCall){.path = "analysis"}, error);
        if (!state)
            return false;
        start = start ? start : fields_moment(state, "time", END_OF_TIME);
        while (step == 0 ? fields_moment(state, "news_since", END_OF_TIME) > start
                         : fields_integer(state, "reviewed_turn") >= awaited) {
            if (step == COUNT_OF(TURNS) ||
                (kind == PASS_FINDINGS && json_is_true(json_object_get(state, "is_large"))))
                return true;
            awaited = fields_integer(state, TURNS[step++]);
        }
    }
    log_warning("the server has not yet analysed its latest runs");
    *is_behind = true;
    return true;
}

bool api_catch_up(const Settings *settings, PassKind kind, bool *is_behind, Error *error) {
    if (api_is_remote(settings))
        return await_server(settings, kind, is_behind, error);
    Store *store = database_open(settings, error);
    return store && pass_run(store, kind, error);
}

bool api_show_table(const Settings *settings, const char *path, const char *const *columns, Error *error) {
    AUTO(json_t) *filter = api_filter(settings, error),
                 *items = filter ? api_list(settings, path, filter, error) : NULL;
    if (items)
        print_list(settings_is_on(settings, "json"), items, columns);
    return items;
}
