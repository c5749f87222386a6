/* Makes the runs that are due: the server's requests first, since somebody waits for them, and then the
 * schedule's. */
#pragma once

#include "agent/parent/daemon/requests.h"
#include "agent/parent/daemon/schedule.h"
#include "agent/parent/upload/uplink.h"

/* In the order of how soon another attempt should follow. */
typedef enum {
    RUNS_DONE,
    RUNS_TROUBLED,  /* a driver or a device is missing, and may come back */
    RUNS_PUT_OFF,   /* a device is busy */
    RUNS_CUT_SHORT, /* by quiet hours, a stop, or another measurement */
} RunsOutcome;

/* Spools the runs and uploads nothing. What has been done for each request is noted in it. */
RunsOutcome due_runs_make(Uplink *uplink, Schedule *schedule, RunRequests *requests);
