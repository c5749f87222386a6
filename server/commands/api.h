/* The API, for commands. With --server a call goes over HTTP, and without it straight to the route's query or
 * act. So a command is written once. A path is one under /api/v1/, and the caller owns what is returned,
 * which is NULL on failure. */
#pragma once

#include "common/cli/settings.h"
#include "server/refresh/pass.h"

bool api_is_remote(const Settings *settings);

/* From the options that are filters. */
json_t *api_filter(const Settings *settings, Error *error);

/* The options that are given among `names`, as texts, with _ for - in their names. */
json_t *api_body(const Settings *settings, const char *const *names, Error *error);

/* Sets a text that the user has typed. It fails unless that is UTF-8. */
bool api_set_text(json_t *body, const char *name, const char *text, Error *error);

/* Sets `label` to the option of that name as an object, if it is given. */
bool api_set_label(json_t *body, const Settings *settings, Error *error);

/* Every item of a list, as an array. `filter` may be NULL. */
json_t *api_list(const Settings *settings, const char *path, const json_t *filter, Error *error);

/* `body` may be NULL. With --json the reply is printed, and the command should print nothing else. */
json_t *api_act(const Settings *settings, const char *path, json_t *body, Error *error);

/* The same for a thing that the operand names, as in findings/ID/accept. */
json_t *api_act_on(const Settings *settings, const char *things, const char *verb, json_t *body,
                   Error *error);

/* Prints a line, unless --json is given. */
bool api_say(const Settings *settings, const char *format, ...) PRINTF_LIKE(2);

/* Returns once analysis covers what was stored before, as pass_run does. A remote server is waited for, but
 * not for ever: `is_behind` is then set, after a warning. */
bool api_catch_up(const Settings *settings, PassKind kind, bool *is_behind, Error *error);

/* A whole command: prints those columns of a list, or with --json all of it. */
bool api_show_table(const Settings *settings, const char *path, const char *const *columns, Error *error);
