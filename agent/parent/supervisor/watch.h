/* Watches one device during its run: its health, and whether anyone else uses it. What it finds goes into the
 * run. */
#pragma once

#include "agent/parent/run/health.h"
#include "agent/parent/supervisor/workers.h"

/* One that was being taken as the agent's helpers left, and one for the driver to notice that they have. */
#define READINGS_AFTER_HELPERS 2

/* Whichever it is, a run that others disturb is marked. */
typedef enum {
    COURTESY_NONE,  /* measures whatever else goes on */
    COURTESY_ASKED, /* somebody waits for the run: gives way to another's job, but not to a little load */
    COURTESY_FULL,  /* nobody does: gives way to anything that would spoil the run */
    COURTESY_HASTY, /* the same, but a job waits for it, so it does not wait for a device to come free */
} Courtesy;

/* Starts with its first three fields. One that starts as ended does nothing. */
typedef struct {
    const Supervisor *supervisor;
    Run *run;
    Courtesy courtesy;
    bool has_begun, has_ended;
    bool is_loaded;            /* the caller keeps this true while a benchmark keeps the device busy */
    unsigned excused_readings; /* of the next ones, in which other processes may be the agent's own */
    bool has_no_worker;        /* so that, but for those readings, any process on the device is another's */
    Child *reader;             /* of the sensors; NULL once it has failed */
    size_t readings;           /* so far */
    Reading first, last;
    Readings latest;      /* the last few */
    Readings loaded;      /* of a long run, only some */
    size_t halvings;      /* of that list */
    bool awaits_counters; /* the caller sets this to have the counters read once more after the work */
    double ends_at_s;     /* 0 until the work is over */
    Load window_start;
} Watch;

/* Takes a first look at each device, and waits a few seconds for a busy one. */
void watches_begin(Watch *watches, size_t count);

/* Only reads the sensors, and ends the watches. */
void watches_glance(Watch *watches, size_t count);

/* After each turn of the loop. */
void watch_update(Watch *watch);

/* Gives the run its health. The caller goes on calling until the reader is gone, which is only dismissed
 * here: after a failure it stays for a moment, since the driver may yet say why. */
void watch_end(Watch *watch);
