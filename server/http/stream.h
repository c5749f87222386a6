/* A reply that is made while it is sent. */
#pragma once

#include "server/export/export.h"
#include "server/http/reply.h"
#include "server/http/request.h"

/* `preamble`, then the sheets under the request's filter. A failure of the first page is an error reply. */
Reply stream_reply(const Request *request, const Sheet *sheets, const char *type, const char *preamble);
