/* One handler a route. server/http/routes.c has checked access and parameters before it is called. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

typedef Reply Handler(const Request *request);

/* ingest.c */
Handler handle_enrolment, handle_run, handle_rotation;
/* check_in.c */
Handler handle_check_in;
/* reading.c */
Handler handle_devices, handle_latest, handle_runs, handle_findings, handle_finding, handle_cohorts,
    handle_drivers, handle_variance, handle_measures, handle_driver_use, handle_summary, handle_facets,
    handle_search, handle_history, handle_agents, handle_requests;
/* runs.c */
Handler handle_signed_run, handle_stored_run;
/* viewing.c */
Handler handle_standings, handle_distribution, handle_heat_map, handle_comparison;
/* download.c */
Handler handle_measurements_csv, handle_findings_csv;
/* choosing.c */
Handler handle_finding_choice, handle_run_choice, handle_device_choice, handle_new_request, handle_release;
/* sign_in.c */
Handler handle_sign_in_state, handle_sign_in, handle_sign_out;
/* assets.c */
Handler handle_asset;
/* health.c */
Handler handle_health;
