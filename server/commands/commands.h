/* The server's commands. server/main.c says which options each takes. */
#pragma once

#include "common/cli/settings.h"

extern const Option SERVER_OPTIONS[]; /* options.c */

typedef bool CommandFunction(const Settings *settings, Error *error);
typedef int CommandWithCode(const Settings *settings, const Error *misuse);

CommandFunction command_serve;                                                                 /* serve.c */
CommandFunction command_token_create, command_token_list, command_token_revoke, command_audit; /* access.c */
CommandFunction command_host_list, command_host_revoke, command_release, command_moves;        /* host.c */
CommandFunction command_host_rename, command_host_merge, command_host_label;                   /* host.c */
CommandFunction command_distribute, command_verify, command_prune;                             /* upkeep.c */
CommandFunction command_backup, command_restore;                                               /* upkeep.c */
CommandFunction command_alert_list, command_alert_test, command_webhook_test;                  /* alerts.c */
CommandFunction command_import, command_import_list, command_import_undo;                      /* import.c */
CommandFunction command_findings, command_variance;                                            /* show.c */
CommandWithCode command_drivers, command_rollouts;                                             /* show.c */
CommandWithCode command_report;                                                                /* report.c */
CommandFunction command_reference_set, command_reference_list, command_reference_remove; /* reference.c */
CommandFunction command_acknowledge, command_accept, command_reopen, command_undo;       /* choose.c */
CommandFunction command_exclude, command_retire, command_analyse;                        /* choose.c */
CommandFunction command_silence_add, command_silence_list, command_silence_end;          /* maintenance.c */
CommandFunction command_event_add, command_event_list, command_event_remove;             /* maintenance.c */
CommandFunction command_request;                                                         /* order.c */
