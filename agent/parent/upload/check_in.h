/* Tells the server how the agent is, and hears what it has for this host. See docs/openapi.json. */
#pragma once

#include "agent/parent/upload/uplink.h"

/* `extras` are further fields of the document, and may be NULL. Gives the reply, which the caller owns, or
 * NULL. */
json_t *check_in(Uplink *uplink, json_t *extras, Error *error);

/* Uploads what waits and, if the server is there, checks in. The result is the upload's. */
bool check_in_after_flush(Uplink *uplink, Error *error);
