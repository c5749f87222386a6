#include "server/http/routes.h"

#include <stdlib.h>
#include <string.h>

#include "common/fields.h"
#include "server/handlers/handlers.h"
#include "server/http/access.h"
#include "server/http/query.h"

typedef struct {
    const char *method;
    const char *pattern; /* one * stands for one segment */
    Access access;
    const char *const *parameters; /* NULL to ignore the query */
    Handler *handle;
} Route;

#define DEVICE_FILTERS "host", "device", "device_id", "model", "platform", "driver", "label"
#define FINDING_FILTERS DEVICE_FILTERS, "metric", "state", "kind", "from", "to"
#define COHORT_FILTERS "cohort", "model", "platform"
#define STANDING_FILTERS DEVICE_FILTERS, "cohort", "metric", "from"
#define PAGING "limit", "cursor"

static const Route ROUTES[] = {
    {"GET", "/healthz", ACCESS_OPEN, NULL, handle_health},
    {"POST", "/api/v1/hosts", ACCESS_ENROLL, NULL, handle_enrolment},
    {"POST", "/api/v1/runs", ACCESS_OPEN, NULL, handle_run},
    {"POST", "/api/v1/check-ins", ACCESS_OPEN, NULL, handle_check_in},
    {"POST", "/api/v1/keys", ACCESS_OPEN, NULL, handle_rotation},
    {"GET", "/api/v1/agents", ACCESS_READ, NAMES(DEVICE_FILTERS, "with", PAGING), handle_agents},
    {"GET", "/api/v1/requests", ACCESS_READ, NAMES(DEVICE_FILTERS, PAGING), handle_requests},
    {"POST", "/api/v1/requests", ACCESS_ADMIN, NULL, handle_new_request},
    {"POST", "/api/v1/hosts/release", ACCESS_ADMIN, NULL, handle_release},
    {"GET", "/api/v1/runs/*/signed", ACCESS_READ, NULL, handle_signed_run},
    {"GET", "/api/v1/runs/*", ACCESS_READ, NULL, handle_stored_run},
    {"GET", "/api/v1/devices", ACCESS_READ, NAMES(DEVICE_FILTERS, PAGING), handle_devices},
    {"GET", "/api/v1/latest", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", PAGING), handle_latest},
    {"GET", "/api/v1/measurements.csv", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", "from", "to"),
     handle_measurements_csv},
    {"GET", "/api/v1/runs", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", "to", PAGING), handle_runs},
    {"GET", "/api/v1/findings", ACCESS_READ, NAMES(FINDING_FILTERS, "signals", "form", PAGING),
     handle_findings},
    {"GET", "/api/v1/findings.csv", ACCESS_READ, NAMES(FINDING_FILTERS, "id"), handle_findings_csv},
    {"GET", "/api/v1/findings/*", ACCESS_READ, NAMES("signals"), handle_finding},
    {"GET", "/api/v1/cohorts", ACCESS_READ, NAMES(COHORT_FILTERS, PAGING), handle_cohorts},
    {"GET", "/api/v1/drivers", ACCESS_READ, NAMES(COHORT_FILTERS, "driver", "metric", PAGING),
     handle_drivers},
    {"GET", "/api/v1/variance", ACCESS_READ, NAMES(COHORT_FILTERS, "metric", PAGING), handle_variance},
    {"GET", "/api/v1/summary", ACCESS_READ, NAMES(DEVICE_FILTERS, "from"), handle_summary},
    {"GET", "/api/v1/facets", ACCESS_READ, NAMES("model"), handle_facets},
    {"GET", "/api/v1/search", ACCESS_READ, NAMES("q"), handle_search},
    {"GET", "/api/v1/measures", ACCESS_READ, NAMES(COHORT_FILTERS, "host", PAGING), handle_measures},
    {"GET", "/api/v1/driver-use", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", PAGING), handle_driver_use},
    {"GET", "/api/v1/standings", ACCESS_READ, NAMES(STANDING_FILTERS, "sort", PAGING), handle_standings},
    {"GET", "/api/v1/distribution", ACCESS_READ, NAMES(STANDING_FILTERS, "split", PAGING),
     handle_distribution},
    {"GET", "/api/v1/heat-map", ACCESS_READ, NAMES(STANDING_FILTERS, PAGING), handle_heat_map},
    {"GET", "/api/v1/history", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", "from", "to"), handle_history},
    {"GET", "/api/v1/comparison", ACCESS_READ, NAMES("of", "model", "platform"), handle_comparison},
    {"POST", "/api/v1/findings/*/acknowledge", ACCESS_ADMIN, NULL, handle_finding_choice},
    {"POST", "/api/v1/findings/*/accept", ACCESS_ADMIN, NULL, handle_finding_choice},
    {"POST", "/api/v1/findings/*/reopen", ACCESS_ADMIN, NULL, handle_finding_choice},
    {"POST", "/api/v1/runs/*/exclude", ACCESS_ADMIN, NULL, handle_run_choice},
    {"POST", "/api/v1/runs/*/include", ACCESS_ADMIN, NULL, handle_run_choice},
    {"POST", "/api/v1/devices/*/retire", ACCESS_ADMIN, NULL, handle_device_choice},
    {"POST", "/api/v1/devices/*/restore", ACCESS_ADMIN, NULL, handle_device_choice},
    {"GET", "/api/v1/sign-in", ACCESS_OPEN, NULL, handle_sign_in_state},
    {"POST", "/api/v1/sign-in", ACCESS_SIGN_IN, NULL, handle_sign_in},
    {"DELETE", "/api/v1/sign-in", ACCESS_OPEN, NULL, handle_sign_out},
    {"GET", "/", ACCESS_OPEN, NULL, handle_asset},
    {"GET", "/assets/*", ACCESS_OPEN, NULL, handle_asset},
};

/* The text under the pattern's *, "" if it has none, or NULL if the path does not match. */
static char *match(const char *pattern, const char *path) {
    size_t fixed = strcspn(pattern, "*");
    if (!pattern[fixed])
        return text_equal(pattern, path) ? text_copy("") : NULL;
    if (strncmp(pattern, path, fixed) != 0)
        return NULL;
    size_t length = strcspn(path + fixed, "/");
    bool matches = length > 0 && text_equal(pattern + fixed + 1, path + fixed + length);
    return matches ? allocated(strndup(path + fixed, length)) : NULL;
}

static Reply follow(const Route *route, Request *request) {
    Reply refusal;
    Error error;
    if (!access_check(request, route->access, &refusal))
        return refusal;
    if (route->parameters && !(request->filter = query_read(request, route->parameters, &error)))
        return reply_problem(PROBLEM_BAD_PARAMETER, "%s", error.message);
    Reply reply = route->handle(request);
    json_decref(request->filter);
    return reply;
}

static Reply refuse(const Request *request, const char *allowed) {
    if (!allowed)
        return reply_problem(PROBLEM_NOT_FOUND, "there is no route %s", request->path);
    Reply reply =
        reply_problem(PROBLEM_WRONG_METHOD, "%s takes %s, not %s", request->path, allowed, request->method);
    reply_add_header(reply, "Allow", allowed);
    return reply;
}

Reply routes_dispatch(Request *request) {
    /* libmicrohttpd leaves the body out of a reply to HEAD. */
    const char *method = text_equal(request->method, "HEAD") ? "GET" : request->method;
    Buffer allowed = {0};
    Reply reply = {0};
    for (const Route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES) && !reply.status; route++) {
        request->argument = match(route->pattern, request->path);
        if (!request->argument)
            continue;
        if (text_equal(route->method, method))
            reply = follow(route, request);
        buffer_append_text(&allowed, allowed.size ? ", " : "");
        buffer_append_text(&allowed, route->method);
        free(request->argument);
    }
    if (!reply.status)
        reply = refuse(request, allowed.data);
    buffer_free(&allowed);
    return reply;
}
