/* One stretch of the daemon's work: the server's requests first, since somebody waits for them, and then the
 * runs that the schedule owes. */
#pragma once

#include "agent/parent/daemon/schedule.h"
#include "agent/parent/upload/uplink.h"

/* In the order of how soon another shift should follow. */
typedef enum {
    SHIFT_DONE,
    SHIFT_TROUBLED,  /* a driver or a device is missing, and may come back */
    SHIFT_PUT_OFF,   /* a device is busy */
    SHIFT_CUT_SHORT, /* by quiet hours, a stop, or another measurement */
} ShiftEnd;

/* Spools the runs and uploads nothing. `requests` is the array of the last check-in's reply; what has been
 * done for each is noted in it. */
ShiftEnd shift_work(Uplink *uplink, Schedule *schedule, json_t *requests);
