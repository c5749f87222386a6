#include "server/handlers/route_table.h"

#include <string.h>

#include "server/admin/choices.h"
#include "server/admin/hosts.h"
#include "server/admin/maintenance.h"
#include "server/admin/orders.h"
#include "server/admin/references.h"
#include "server/import/upload.h"

#define DEVICE_FILTERS "host", "device", "device_id", "model", "platform", "driver", "label"
#define FINDING_FILTERS DEVICE_FILTERS, "metric", "state", "kind", "from", "to"
#define COHORT_FILTERS "cohort", "model", "platform"
#define STANDING_FILTERS DEVICE_FILTERS, "cohort", "metric", "from"
#define PAGING "limit", "cursor"
#define ACT(pattern, access, function)                                                                       \
    { "POST", pattern, access, NULL, handle_act, .act = (function) }

const Route ROUTES[] = {
    {"GET", "/healthz", ACCESS_OPEN, NULL, .handle = handle_health},
    {"GET", "/metrics", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric"), .handle = handle_metrics},
    {"GET", "/api/v1/openapi.json", ACCESS_OPEN, NULL, .handle = handle_openapi},
    {"POST", "/api/v1/hosts", ACCESS_ENROLL, NULL, .handle = handle_enrolment},
    {"POST", "/api/v1/runs", ACCESS_OPEN, NULL, .handle = handle_run},
    {"POST", "/api/v1/check-ins", ACCESS_OPEN, NULL, .handle = handle_check_in},
    {"POST", "/api/v1/keys", ACCESS_OPEN, NULL, .handle = handle_rotation},
    {"GET", "/api/v1/agents", ACCESS_READ, NAMES(DEVICE_FILTERS, "with", PAGING), handle_list,
     .query = "list_agents"},
    {"GET", "/api/v1/requests", ACCESS_READ, NAMES(DEVICE_FILTERS, "with", PAGING), handle_list,
     .query = "list_requests"},
    {"GET", "/api/v1/hosts", ACCESS_READ, NAMES("host", "label", PAGING), handle_list, .query = "list_hosts"},
    {"GET", "/api/v1/tokens", ACCESS_ADMIN, NAMES(PAGING), handle_list, .query = "list_tokens"},
    {"GET", "/api/v1/audit", ACCESS_ADMIN, NAMES("from", "to", "order", PAGING), handle_list,
     .query = "list_audit"},
    {"GET", "/api/v1/imports", ACCESS_ADMIN, NAMES("from", "to", PAGING), handle_list,
     .query = "list_imports"},
    {"GET", "/api/v1/days", ACCESS_READ, NAMES("host", "device", "device_id", "metric", "from", "to", PAGING),
     handle_list_of_few, .query = "list_days"},
    {"GET", "/api/v1/runs/*/signed", ACCESS_READ, NULL, .handle = handle_signed_run},
    {"GET", "/api/v1/runs/*", ACCESS_READ, NULL, .handle = handle_stored_run},
    {"GET", "/api/v1/devices", ACCESS_READ, NAMES(DEVICE_FILTERS, PAGING), handle_list,
     .query = "list_devices"},
    {"GET", "/api/v1/latest", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", PAGING), handle_list,
     .query = "list_latest"},
    {"GET", "/api/v1/measurements.csv", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", "from", "to"),
     .handle = handle_measurements_csv},
    {"GET", "/api/v1/runs", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", "to", "left_out", PAGING), handle_list,
     .query = "list_runs"},
    {"GET", "/api/v1/burns", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", "to", PAGING), handle_list,
     .query = "list_burns"},
    {"GET", "/api/v1/report", ACCESS_READ, NAMES("label", "host", "device", "model", "from", "burn"),
     .handle = handle_report},
    {"GET", "/api/v1/findings", ACCESS_READ, NAMES(FINDING_FILTERS, "id", "signals", "form", PAGING),
     handle_list, .query = "list_findings"},
    {"GET", "/api/v1/findings.csv", ACCESS_READ, NAMES(FINDING_FILTERS, "id"), .handle = handle_findings_csv},
    {"GET", "/api/v1/findings/*", ACCESS_READ, NAMES("signals"), .handle = handle_finding},
    {"GET", "/api/v1/cohorts", ACCESS_READ, NAMES(COHORT_FILTERS, PAGING), handle_list,
     .query = "list_cohorts"},
    {"GET", "/api/v1/drivers", ACCESS_READ, NAMES(COHORT_FILTERS, "driver", "version_to", "metric", PAGING),
     handle_list, .query = "list_driver_rollouts"},
    {"GET", "/api/v1/rollouts", ACCESS_READ,
     NAMES(COHORT_FILTERS, "subject", "version", "version_to", "metric", PAGING), handle_list,
     .query = "list_other_rollouts"},
    {"GET", "/api/v1/references", ACCESS_READ, NAMES("model", PAGING), handle_list,
     .query = "list_references"},
    {"GET", "/api/v1/variance", ACCESS_READ, NAMES(COHORT_FILTERS, "metric", PAGING), handle_list,
     .query = "list_variances"},
    {"GET", "/api/v1/summary", ACCESS_READ, NAMES(DEVICE_FILTERS, "from"), handle_document,
     .query = "show_summary"},
    {"GET", "/api/v1/analysis-troubles", ACCESS_READ, NAMES(PAGING), handle_list,
     .query = "list_analysis_troubles"},
    {"GET", "/api/v1/facets", ACCESS_READ, NAMES("model"), handle_document, .query = "show_facets"},
    {"GET", "/api/v1/search", ACCESS_READ, NAMES("q"), handle_search, .query = "show_search"},
    {"GET", "/api/v1/measures", ACCESS_READ, NAMES(COHORT_FILTERS, "host", PAGING), handle_list,
     .query = "list_measures"},
    {"GET", "/api/v1/driver-use", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", PAGING), handle_list,
     .query = "list_driver_use"},
    {"GET", "/api/v1/standings", ACCESS_READ, NAMES(STANDING_FILTERS, "sort", "split", PAGING),
     .handle = handle_standings},
    {"GET", "/api/v1/distribution", ACCESS_READ, NAMES(STANDING_FILTERS, "split", "sample", "mark", PAGING),
     .handle = handle_distribution},
    {"GET", "/api/v1/heat-map", ACCESS_READ, NAMES(STANDING_FILTERS, PAGING), .handle = handle_heat_map},
    {"GET", "/api/v1/history", ACCESS_READ, NAMES(DEVICE_FILTERS, "metric", "from", "to", "follow"),
     handle_history, .query = "show_history"},
    {"GET", "/api/v1/comparison", ACCESS_READ, NAMES("of", "model", "platform"), .handle = handle_comparison},
    {"GET", "/api/v1/request-targets", ACCESS_READ, NAMES(DEVICE_FILTERS, "from", "with"), handle_document,
     .query = "count_targets"},
    {"GET", "/api/v1/readings", ACCESS_READ, NAMES("host", "device_id", "from", "to", PAGING),
     handle_list_of_few, .query = "list_readings"},
    {"GET", "/api/v1/moves", ACCESS_READ, NAMES("host", "device_id"), .handle = handle_moves},
    {"GET", "/api/v1/retired-devices", ACCESS_READ, NAMES(DEVICE_FILTERS, PAGING), handle_list,
     .query = "list_retired_devices"},
    {"GET", "/api/v1/silences", ACCESS_READ, NAMES("host", "label", PAGING), handle_list,
     .query = "list_silences"},
    {"GET", "/api/v1/events", ACCESS_READ, NAMES("host", "label", "from", "to", PAGING), handle_list,
     .query = "list_events"},
    {"GET", "/api/v1/analysis", ACCESS_READ, NAMES(NULL), handle_document, .query = "show_analysis"},
    {"GET", "/api/v1/destinations", ACCESS_ADMIN, NULL, .handle = handle_destinations},
    {"POST", "/api/v1/destinations/test", ACCESS_ADMIN, NULL, .handle = handle_alert_test},
    {"POST", "/api/v1/requests", ACCESS_OPERATE, NULL, handle_order, .act = orders_request_runs},
    {"POST", "/api/v1/analysis", ACCESS_ADMIN, NULL, handle_order, .act = choices_analyse},
    ACT("/api/v1/requests/cancel", ACCESS_OPERATE, orders_cancel),
    ACT("/api/v1/requests/resume", ACCESS_OPERATE, orders_cancel),
    ACT("/api/v1/findings/*/acknowledge", ACCESS_OPERATE, choices_choose),
    ACT("/api/v1/findings/*/accept", ACCESS_OPERATE, choices_choose),
    ACT("/api/v1/findings/*/reopen", ACCESS_OPERATE, choices_choose),
    ACT("/api/v1/findings/*/undo", ACCESS_OPERATE, choices_choose),
    ACT("/api/v1/runs/*/exclude", ACCESS_OPERATE, choices_exclude_run),
    ACT("/api/v1/runs/*/include", ACCESS_OPERATE, choices_exclude_run),
    ACT("/api/v1/devices/*/retire", ACCESS_OPERATE, choices_retire_device),
    ACT("/api/v1/devices/*/restore", ACCESS_OPERATE, choices_retire_device),
    ACT("/api/v1/silences", ACCESS_OPERATE, maintenance_add_silence),
    ACT("/api/v1/silences/*/end", ACCESS_OPERATE, maintenance_end_silence),
    ACT("/api/v1/silences/*/resume", ACCESS_OPERATE, maintenance_end_silence),
    ACT("/api/v1/events", ACCESS_OPERATE, maintenance_add_event),
    ACT("/api/v1/events/*/remove", ACCESS_OPERATE, maintenance_remove_event),
    ACT("/api/v1/events/*/restore", ACCESS_OPERATE, maintenance_remove_event),
    ACT("/api/v1/hosts/release", ACCESS_ADMIN, hosts_release),
    ACT("/api/v1/hosts/revoke", ACCESS_ADMIN, hosts_revoke),
    ACT("/api/v1/hosts/rename", ACCESS_ADMIN, hosts_rename),
    ACT("/api/v1/hosts/label", ACCESS_ADMIN, hosts_label),
    ACT("/api/v1/hosts/merge", ACCESS_ADMIN, hosts_merge),
    ACT("/api/v1/hosts/unmerge", ACCESS_ADMIN, hosts_unmerge),
    ACT("/api/v1/references", ACCESS_ADMIN, references_set),
    ACT("/api/v1/references/remove", ACCESS_ADMIN, references_remove),
    ACT("/api/v1/imports", ACCESS_ADMIN, upload_import),
    ACT("/api/v1/imports/*/undo", ACCESS_ADMIN, upload_undo),
    ACT("/api/v1/tokens", ACCESS_ADMIN, tokens_create),
    ACT("/api/v1/tokens/revoke", ACCESS_ADMIN, tokens_revoke),
    ACT("/api/v1/tokens/*/revoke", ACCESS_ADMIN, tokens_revoke),
    {"GET", "/api/v1/sign-in", ACCESS_OPEN, NULL, .handle = handle_sign_in_state},
    {"POST", "/api/v1/sign-in", ACCESS_SIGN_IN, NULL, .handle = handle_sign_in},
    {"DELETE", "/api/v1/sign-in", ACCESS_OPEN, NULL, .handle = handle_sign_out},
    {"GET", "/", ACCESS_OPEN, NULL, .handle = handle_asset},
    {"GET", "/assets/*", ACCESS_OPEN, NULL, .handle = handle_asset},
    {0},
};

_Static_assert(COUNT_OF(ROUTES) <= MOST_ROUTES, "raise MOST_ROUTES");

char *route_match(const Route *route, const char *path) {
    const char *pattern = route->pattern;
    size_t fixed = strcspn(pattern, "*");
    if (!pattern[fixed])
        return text_equal(pattern, path) ? text_copy("") : NULL;
    if (strncmp(pattern, path, fixed) != 0)
        return NULL;
    size_t length = strcspn(path + fixed, "/");
    bool matches = length > 0 && text_equal(pattern + fixed + 1, path + fixed + length);
    return matches ? allocated(strndup(path + fixed, length)) : NULL;
}
