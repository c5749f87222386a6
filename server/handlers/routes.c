#include "server/handlers/routes.h"

#include <stdlib.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/os/clock.h"
#include "common/os/log.h"
#include "server/handlers/handlers.h"
#include "server/http/access.h"
#include "server/http/query.h"
#include "server/http/tally.h"

typedef struct {
    const char *method;
    const char *pattern; /* one * stands for one segment */
    Access access;
    const char *const *parameters; /* NULL to ignore the query */
    Handler *handle;
    const char *query; /* for the handlers of reading.c */
} Route;

#define DEVICE_FILTERS "host", "device", "device_id", "model", "platform", "driver", "label"
#define FINDING_FILTERS DEVICE_FILTERS, "metric", "state", "kind", "from", "to"
#define COHORT_FILTERS "cohort", "model", "platform"
#define STANDING_FILTERS DEVICE_FILTERS, "cohort", "metric", "from"
#define PAGING "limit", "cursor"

static const Route ROUTES[] = {
    {"GET", "/healthz", ACCESS_OPEN, NULL, handle_health, NULL},
    {"GET", "/metrics", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric"), handle_metrics, NULL},
    {"GET", "/api/v1/openapi.json", ACCESS_OPEN, NULL, handle_openapi, NULL},
    {"POST", "/api/v1/hosts", ACCESS_ENROLL, NULL, handle_enrolment, NULL},
    {"POST", "/api/v1/runs", ACCESS_OPEN, NULL, handle_run, NULL},
    {"POST", "/api/v1/check-ins", ACCESS_OPEN, NULL, handle_check_in, NULL},
    {"POST", "/api/v1/keys", ACCESS_OPEN, NULL, handle_rotation, NULL},
    {"GET", "/api/v1/agents", ACCESS_READ, NAMES(DEVICE_FILTERS, "with", PAGING), handle_list, "list_agents"},
    {"GET", "/api/v1/requests", ACCESS_READ, NAMES(DEVICE_FILTERS, PAGING), handle_list, "list_requests"},
    {"POST", "/api/v1/requests", ACCESS_ADMIN, NULL, handle_new_request, NULL},
    {"POST", "/api/v1/hosts/release", ACCESS_ADMIN, NULL, handle_release, NULL},
    {"POST", "/api/v1/hosts/revoke", ACCESS_ADMIN, NULL, handle_host_revocation, NULL},
    {"GET", "/api/v1/hosts", ACCESS_READ, NAMES("host", "label", PAGING), handle_list, "list_hosts"},
    {"GET", "/api/v1/tokens", ACCESS_ADMIN, NAMES(PAGING), handle_list, "list_tokens"},
    {"POST", "/api/v1/tokens/*/revoke", ACCESS_ADMIN, NULL, handle_token_revocation, NULL},
    {"GET", "/api/v1/audit", ACCESS_ADMIN, NAMES("from", "to", PAGING), handle_list, "list_audit"},
    {"GET", "/api/v1/days", ACCESS_READ, NAMES("host", "device", "device_id", "metric", "from", "to", PAGING),
     handle_days, "list_days"},
    {"GET", "/api/v1/runs/*/signed", ACCESS_READ, NULL, handle_signed_run, NULL},
    {"GET", "/api/v1/runs/*", ACCESS_READ, NULL, handle_stored_run, NULL},
    {"GET", "/api/v1/devices", ACCESS_READ, NAMES(DEVICE_FILTERS, PAGING), handle_list, "list_devices"},
    {"GET", "/api/v1/latest", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", PAGING), handle_list,
     "list_latest"},
    {"GET", "/api/v1/measurements.csv", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", "from", "to"),
     handle_measurements_csv, NULL},
    {"GET", "/api/v1/runs", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", "to", PAGING), handle_list,
     "list_runs"},
    {"GET", "/api/v1/burns", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", "to", PAGING), handle_list,
     "list_burns"},
    {"GET", "/api/v1/report", ACCESS_READ, NAMES("label", "host", "device", "model", "from", "burn"),
     handle_report, NULL},
    {"GET", "/api/v1/findings", ACCESS_READ, NAMES(FINDING_FILTERS, "signals", "form", PAGING), handle_list,
     "list_findings"},
    {"GET", "/api/v1/findings.csv", ACCESS_READ, NAMES(FINDING_FILTERS, "id"), handle_findings_csv, NULL},
    {"GET", "/api/v1/findings/*", ACCESS_READ, NAMES("signals"), handle_finding, NULL},
    {"GET", "/api/v1/cohorts", ACCESS_READ, NAMES(COHORT_FILTERS, PAGING), handle_list, "list_cohorts"},
    {"GET", "/api/v1/drivers", ACCESS_READ, NAMES(COHORT_FILTERS, "driver", "metric", PAGING), handle_list,
     "list_driver_rollouts"},
    {"GET", "/api/v1/rollouts", ACCESS_READ, NAMES(COHORT_FILTERS, "subject", "version", "metric", PAGING),
     handle_list, "list_other_rollouts"},
    {"GET", "/api/v1/references", ACCESS_READ, NAMES("model", PAGING), handle_list, "list_references"},
    {"GET", "/api/v1/variance", ACCESS_READ, NAMES(COHORT_FILTERS, "metric", PAGING), handle_list,
     "list_variances"},
    {"GET", "/api/v1/summary", ACCESS_READ, NAMES(DEVICE_FILTERS, "from"), handle_document, "show_summary"},
    {"GET", "/api/v1/analysis-troubles", ACCESS_READ, NAMES(PAGING), handle_list, "list_analysis_troubles"},
    {"GET", "/api/v1/facets", ACCESS_READ, NAMES("model"), handle_document, "show_facets"},
    {"GET", "/api/v1/search", ACCESS_READ, NAMES("q"), handle_search, "show_search"},
    {"GET", "/api/v1/measures", ACCESS_READ, NAMES(COHORT_FILTERS, "host", PAGING), handle_list,
     "list_measures"},
    {"GET", "/api/v1/driver-use", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", PAGING), handle_list,
     "list_driver_use"},
    {"GET", "/api/v1/standings", ACCESS_READ, NAMES(STANDING_FILTERS, "sort", PAGING), handle_standings,
     NULL},
    {"GET", "/api/v1/distribution", ACCESS_READ, NAMES(STANDING_FILTERS, "split", "sample", "mark", PAGING),
     handle_distribution, NULL},
    {"GET", "/api/v1/heat-map", ACCESS_READ, NAMES(STANDING_FILTERS, PAGING), handle_heat_map, NULL},
    {"GET", "/api/v1/history", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", "from", "to"), handle_history,
     "show_history"},
    {"GET", "/api/v1/comparison", ACCESS_READ, NAMES("of", "model", "platform"), handle_comparison, NULL},
    {"POST", "/api/v1/findings/*/acknowledge", ACCESS_ADMIN, NULL, handle_finding_choice, NULL},
    {"POST", "/api/v1/findings/*/accept", ACCESS_ADMIN, NULL, handle_finding_choice, NULL},
    {"POST", "/api/v1/findings/*/reopen", ACCESS_ADMIN, NULL, handle_finding_choice, NULL},
    {"POST", "/api/v1/runs/*/exclude", ACCESS_ADMIN, NULL, handle_run_choice, NULL},
    {"POST", "/api/v1/runs/*/include", ACCESS_ADMIN, NULL, handle_run_choice, NULL},
    {"POST", "/api/v1/devices/*/retire", ACCESS_ADMIN, NULL, handle_device_choice, NULL},
    {"POST", "/api/v1/devices/*/restore", ACCESS_ADMIN, NULL, handle_device_choice, NULL},
    {"GET", "/api/v1/sign-in", ACCESS_OPEN, NULL, handle_sign_in_state, NULL},
    {"POST", "/api/v1/sign-in", ACCESS_SIGN_IN, NULL, handle_sign_in, NULL},
    {"DELETE", "/api/v1/sign-in", ACCESS_OPEN, NULL, handle_sign_out, NULL},
    {"GET", "/", ACCESS_OPEN, NULL, handle_asset, NULL},
    {"GET", "/assets/*", ACCESS_OPEN, NULL, handle_asset, NULL},
};

/* The last is for requests that no route takes. */
static Tally tallies[COUNT_OF(ROUTES) + 1];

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
    /* A person waits for a page, and no one for an upload. So while a page is made, uploads go in single
     * file. */
    bool is_awaited = route->access == ACCESS_READ;
    if (is_awaited)
        gate_narrow(request->service->writers);
    request->query = route->query;
    Reply reply = route->handle(request);
    if (is_awaited)
        gate_widen(request->service->writers);
    if (route->access == ACCESS_ADMIN && !text_equal(route->method, "GET") &&
        reply.status < MHD_HTTP_BAD_REQUEST)
        log_info("%s %s by %s", request->method, request->path, request->actor.json);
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
    AUTO(Buffer) allowed = {0};
    Reply reply = {0};
    Tally *tally = &tallies[COUNT_OF(ROUTES)];
    double start_s = clock_seconds();
    for (const Route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES) && !reply.status; route++) {
        request->argument = match(route->pattern, request->path);
        if (!request->argument)
            continue;
        if (text_equal(route->method, method)) {
            reply = follow(route, request);
            tally = &tallies[route - ROUTES];
        }
        buffer_append_text(&allowed, allowed.size ? ", " : "");
        buffer_append_text(&allowed, route->method);
        free(request->argument);
    }
    if (!reply.status)
        reply = refuse(request, allowed.data);
    tally_add(tally, reply.status, clock_seconds() - start_s);
    return reply;
}

void routes_report(Buffer *text) {
    TallyOfRoute named[COUNT_OF(tallies)];
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        named[i] = i < COUNT_OF(ROUTES) ? (TallyOfRoute){ROUTES[i].method, ROUTES[i].pattern, &tallies[i]}
                                        : (TallyOfRoute){"other", "other", &tallies[i]};
    tally_report(named, COUNT_OF(named), text);
}
