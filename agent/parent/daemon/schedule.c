#include "agent/parent/daemon/schedule.h"

#include <math.h>

#include "agent/os/machine.h"
#include "agent/parent/state/state.h"
#include "common/os/log.h"

#define FILE_NAME "schedule.json"
#define DEFAULT_INTERVAL_S 86400
#define DEFAULT_JITTER_SHARE 0.1
#define LONGEST_LAG_S 300

double schedule_random(double least, double most) {
    return least + (most - least) * randombytes_random() / UINT32_MAX;
}

static bool read_settings(const Settings *settings, Schedule *schedule, Error *error) {
    const char *text = NULL;
    schedule->interval_s = DEFAULT_INTERVAL_S;
    if (!settings_get_span(settings, "interval", (SpanBounds){"1 s", SCHEDULE_LONGEST_SPAN, NULL},
                           &schedule->interval_s, error))
        return false;
    schedule->jitter_s = DEFAULT_JITTER_SHARE * schedule->interval_s;
    if (!settings_get_span(settings, "jitter", (SpanBounds){"0 s", SCHEDULE_LONGEST_SPAN, NULL},
                           &schedule->jitter_s, error))
        return false;
    if (schedule->jitter_s >= schedule->interval_s)
        return fail_invalid(error, "'jitter' must be shorter than 'interval'");
    schedule->lag_s = schedule_random(0, fmin(schedule->jitter_s, LONGEST_LAG_S));
    for (size_t i = 0; (text = settings_get_nth(settings, "quiet-hours", i)); i++)
        if (!timetable_add_quiet(&schedule->quiet, text, error))
            return fail_within(error, "'quiet-hours'");
    return true;
}

bool schedule_load(const Settings *settings, const char *folder, Schedule *schedule, Error *error) {
    AUTO(json_t) *stored = state_read(folder, FILE_NAME);
    json_t *devices = json_object_get(stored, "devices"), *done = json_object_get(stored, "done");
    *schedule = (Schedule){.folder = folder,
                           .devices = json_is_object(devices) ? json_incref(devices) : json_object(),
                           .done = json_is_array(done) ? json_incref(done) : json_array()};
    if (text_field(stored, "next_round_at"))
        clock_read(text_field(stored, "next_round_at"), &schedule->next_round_at);
    return read_settings(settings, schedule, error);
}

void schedule_free(Schedule *schedule) {
    json_decref(schedule->devices);
    json_decref(schedule->done);
}

static void save(const Schedule *schedule) {
    AUTO(json_t) *stored =
        json_pack("{ss sO sO}", "next_round_at", clock_format(schedule->next_round_at).text, "devices",
                  schedule->devices, "done", schedule->done);
    Error error;
    if (!state_write(schedule->folder, FILE_NAME, stored, &error))
        log_warning("%s; a restart may repeat a run", error.message);
}

bool schedule_begin_round(Schedule *schedule) {
    Moment now = clock_moment();
    double left_s = (double)(schedule->next_round_at - now) / SECOND;
    /* Too far ahead: the clock was set back, or the interval has been shortened. */
    if (left_s > 0 && left_s <= schedule->interval_s + schedule->jitter_s)
        return false;
    double next_s = schedule->interval_s + schedule_random(-schedule->jitter_s, schedule->jitter_s);
    schedule->next_round_at = now + (Moment)(next_s * SECOND);
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach (schedule->devices, key, entry) {
        json_object_set_new(entry, "is_owed", json_true());
        json_object_del(entry, "was_put_off");
    }
    save(schedule);
    return true;
}

static Moment quiet_until(const Schedule *schedule, Moment moment) {
    Moment lag = (Moment)(schedule->lag_s * SECOND), end = timetable_quiet_until(&schedule->quiet, moment);
    end = end ? end : timetable_quiet_until(&schedule->quiet, moment - lag);
    return end ? end + lag : 0;
}

Moment schedule_quiet_until(const Schedule *schedule) {
    return quiet_until(schedule, clock_moment());
}

Moment schedule_next_run_at(const Schedule *schedule) {
    Moment later = quiet_until(schedule, schedule->next_round_at);
    return later ? later : schedule->next_round_at;
}

static json_t *setup_of(const DeviceInfo *device, bool is_broken) {
    return json_pack("[osob]", text_to_json(device->model), device->driver,
                     text_to_json(machine_describe().kernel), is_broken);
}

const char *schedule_due_trigger(const Schedule *schedule, const DeviceInfo *device, bool is_broken) {
    const DeviceKey key = device_info_key(device);
    const json_t *entry = json_object_get(schedule->devices, key.text);
    AUTO(json_t) *setup = setup_of(device, is_broken);
    bool has_changed = !json_equal(setup, json_object_get(entry, "setup"));
    return has_changed ? "change" : json_is_true(json_object_get(entry, "is_owed")) ? "schedule" : NULL;
}

void schedule_mark_measured(Schedule *schedule, const DeviceInfo *device, bool is_broken) {
    const DeviceKey key = device_info_key(device);
    json_object_set_new(schedule->devices, key.text, json_pack("{so}", "setup", setup_of(device, is_broken)));
    save(schedule);
}

bool schedule_put_off(Schedule *schedule, const DeviceInfo *device) {
    const DeviceKey key = device_info_key(device);
    if (!json_is_object(json_object_get(schedule->devices, key.text)))
        json_object_set_new(schedule->devices, key.text, json_object());
    json_t *entry = json_object_get(schedule->devices, key.text);
    bool is_first = !json_object_get(entry, "was_put_off");
    json_object_set_new(entry, "was_put_off", json_true());
    if (is_first)
        save(schedule);
    return is_first;
}

void schedule_close_request(Schedule *schedule, json_int_t id, const char *refusal) {
    json_array_append_new(schedule->done,
                          json_pack("{sI so*}", "id", id, "refusal", refusal ? text_to_json(refusal) : NULL));
    save(schedule);
}

bool schedule_has_closed(const Schedule *schedule, json_int_t id) {
    for (size_t i = 0; i < json_array_size(schedule->done); i++)
        if (json_integer_value(json_object_get(json_array_get(schedule->done, i), "id")) == id)
            return true;
    return false;
}

void schedule_forget_closed(Schedule *schedule) {
    if (json_array_size(schedule->done) > 0 && json_array_clear(schedule->done) == 0)
        save(schedule);
}
