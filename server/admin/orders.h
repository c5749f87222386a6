/* What an admin asks of daemons. */
#pragma once

#include "server/admin/act.h"

/* Asks the daemons that the body picks for a run. It fails with ERROR_ABSENT if that picks no enrolled host,
 * and with ERROR_CONFLICT if none of them allows its burn, or if they are more than the caller meant to ask.
 */
Act orders_request_runs;

/* Cancels open requests, or takes that back. */
Act orders_cancel;
