/* Which runs are due. A round begins at each interval, and lasts until every device has had a clean run; a
 * device whose driver or kernel has changed is due for one too. It is kept in schedule.json, so a restart
 * repeats nothing. */
#pragma once

#include "agent/parent/daemon/timetable.h"
#include "agent/shared/device_info.h"
#include "common/cli/settings.h"

#define SCHEDULE_LONGEST_SPAN "365 days"

typedef struct {
    const char *folder;
    double interval_s, jitter_s;
    double lag_s; /* after quiet hours, so that a whole rack does not start in one second */
    QuietHours quiet;
    Moment next_round_at;
    json_t *devices; /* by device_info_key: the set-up of its last clean run, whether one is due, whether
                        it was put off */
    json_t *done;    /* requests that the server has yet to hear of */
} Schedule;

/* The caller frees it either way. */
bool schedule_load(const Settings *settings, const char *folder, Schedule *schedule, Error *error);
void schedule_free(Schedule *schedule);

/* True if one was due, and has now begun. */
bool schedule_begin_round(Schedule *schedule);

/* 0 outside quiet hours. */
Moment schedule_quiet_until(const Schedule *schedule);

/* When the next round's runs can start. */
Moment schedule_next_run_at(const Schedule *schedule);

/* The trigger of the device's due run, or NULL. A driver that breaks, or recovers, is a change. */
const char *schedule_due_trigger(const Schedule *schedule, const DeviceInfo *device, bool is_broken);
void schedule_mark_measured(Schedule *schedule, const DeviceInfo *device, bool is_broken);

/* True the first time in a round. */
bool schedule_put_off(Schedule *schedule, const DeviceInfo *device);

/* `refusal` is NULL if it was measured. */
void schedule_close_request(Schedule *schedule, json_int_t id, const char *refusal);
bool schedule_has_closed(const Schedule *schedule, json_int_t id);
void schedule_forget_closed(Schedule *schedule);

/* Evenly between the two. */
double schedule_random(double least, double most);
