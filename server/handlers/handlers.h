/* One handler a route. server/handlers/routes.c has checked access and parameters before it is called. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

typedef Reply Handler(const Request *request);

/* ingest.c */
Handler handle_enrolment, handle_run, handle_rotation;
/* check_in.c */
Handler handle_check_in;
/* reading.c */
Handler handle_list, handle_document, handle_finding, handle_search, handle_history, handle_list_of_few;
/* runs.c */
Handler handle_signed_run, handle_stored_run;
/* viewing.c */
Handler handle_standings, handle_distribution, handle_heat_map, handle_comparison, handle_moves,
    handle_report;
/* download.c */
Handler handle_measurements_csv, handle_findings_csv;
/* acting.c */
Handler handle_act, handle_order, handle_destinations, handle_alert_test;
/* sign_in.c */
Handler handle_sign_in_state, handle_sign_in, handle_sign_out;
/* assets.c */
Handler handle_asset, handle_openapi;
/* health.c */
Handler handle_health, handle_metrics;
