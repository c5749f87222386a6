/* What a worker and a sensor have in common: a request in JSON, and a pipe for answers, a JSON object a line.
 * It is not standard output, because drivers print there. */
#pragma once

#include <jansson.h>

#define CHILD_FD 3

/* Ties this process's life and its log to its parent's. Gives the request, or NULL if no agent started it. */
json_t *child_begin(const char *name, const char *request);

/* Takes over `message`. If the parent died before child_begin, this ends the process with SIGPIPE. */
void child_send(json_t *message);
