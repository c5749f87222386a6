/* One device's results from one pass, and the run document that they become. */
#pragma once

#include "agent/shared/device_info.h"
#include "agent/shared/profile.h"
#include "agent/shared/reading.h"
#include "agent/shared/result.h"
#include "common/os/clock.h"
#include "common/uuid.h"

/* Facts that a result gets from the run around it. */
#define SHARE_OF_LIMIT "share_of_limit_percent"
#define SHARE_OF_ALONE "share_of_alone_percent"

/* Its results point into the plan, which must outlive it. */
typedef struct {
    Uuid id;
    Timestamp started_at, finished_at;
    const char *trigger; /* what started it */
    const Profile *profile;
    size_t together;     /* with --together, how many devices were measured at once, itself included */
    size_t side_by_side; /* the same where they could not disturb each other */
    DeviceInfo device;
    LIST_OF(Result) results;
    Reading health;
    Reading at_rest; /* the sensors as the run ended, with or without a load; this is in no document */
    bool is_burn;
    char *disturbance;  /* why its values cannot be trusted; NULL if they can */
    bool was_put_off;   /* for that reason it did not begin, or did not go on */
    char *sensor_fault; /* why the sensors could not be read; NULL if they could, or there are none */
} Run;

void run_free(Run *run);

/* NULL unless that metric has a value. */
const Result *run_find_value(const Run *run, const char *metric);

/* The results that are neither measured nor unsupported. */
size_t run_count_unmeasured(const Run *run);

/* Whether more work on its device would only wait for it again. */
bool run_is_out_of_action(const Run *run);

/* Takes over the results of a later part of the same run. */
void run_join(Run *run, Run *later);

/* For a device that only worked beside others, and so has no run to hold them. */
void run_warn_of_failures(const Run *run);

/* The document, on one line. The caller frees it. */
char *run_serialise(const Run *run);
