/* The server's commands. server/main.c lists their options. */
#pragma once

#include "common/cli/settings.h"

typedef bool CommandFunction(const Settings *settings, Error *error);
typedef int CommandWithCode(const Settings *settings, const Error *misuse);

CommandFunction command_serve;                                                           /* serve.c */
CommandFunction command_token_create, command_token_list, command_token_revoke;          /* access.c */
CommandFunction command_host_list, command_host_revoke, command_audit;                   /* access.c */
CommandFunction command_distribute, command_verify, command_prune, command_webhook_test; /* upkeep.c */
CommandFunction command_backup, command_restore;                                         /* upkeep.c */
CommandFunction command_import;                                                          /* import.c */
CommandFunction command_findings, command_variance;                                      /* show.c */
CommandWithCode command_drivers, command_rollouts;                                       /* show.c */
CommandWithCode command_report;                                                          /* report.c */
CommandFunction command_reference_set, command_reference_list, command_reference_remove; /* reference.c */
CommandFunction command_acknowledge, command_accept, command_reopen;                     /* choose.c */
CommandFunction command_exclude, command_retire, command_analyse;                        /* choose.c */
CommandFunction command_request, command_release;                                        /* order.c */
