/* One handler a route. server/http/routes.c has checked access and parameters before it is called. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

typedef Reply Handler(const Request *request);

Handler handle_enrolment, handle_run;                                   /* ingest.c */
Handler handle_devices, handle_latest, handle_runs, handle_signed_run;  /* reading.c */
Handler handle_findings, handle_finding;                                /* reading.c */
Handler handle_cohorts, handle_drivers, handle_variance;                /* reading.c */
Handler handle_measurements_csv, handle_findings_csv;                   /* download.c */
Handler handle_finding_choice, handle_run_choice, handle_device_choice; /* choosing.c */
Handler handle_sign_in_state, handle_sign_in, handle_sign_out;          /* sign_in.c */
Handler handle_asset;                                                   /* assets.c */
Handler handle_health;                                                  /* health.c */
