#include "agent/parent/supervisor/watch.h"

#include <stdlib.h>

#include "agent/os/load.h"
#include "agent/shared/reading.h"
#include "agent/sensors/reader.h"
#include "agent/parent/supervisor/summary.h"
#include "agent/os/stop.h"
#include "agent/os/process.h"
#include "common/os/clock.h"
#include "common/text.h"

#define SENSOR_PATIENCE_S 20 /* NVML takes seconds to wake cards that are not in persistence mode */
#define LOOK_S 0.25
#define CALM_PATIENCE_S 3.0 /* a GPU's load lingers for a second after its job */
#define WINDOW_S 1.5        /* a shorter burst moves few samples, and no median */
#define SHORTEST_WINDOW_S 0.5
#define BUSY_PERCENT 20

/* Others' load on the CPUs: cores, and a share of all. */
#define LIGHT_CORES 0.4
#define LIGHT_SHARE 0.03
#define HEAVY_CORES 1.5
#define HEAVY_SHARE 0.25
#define CROWDED_SHARE 0.9 /* a GPU needs only a core to feed it */

struct Watch {
    const json_t *device;
    const char *root;
    Courtesy courtesy;
    long long timeout_s;
    bool is_cpu, has_begun, must_yield;
    Process *sensor; /* NULL once it has failed */
    json_t *loaded, *last;
    double heard_at_s;
    Load window_start;
    char *disturbance, *fault;
};

/* Takes over `reason`. The first one stays, unless a later one ends the run. */
static void disturb(Watch *watch, bool must_yield, char *reason) {
    must_yield &= watch->courtesy != COURTESY_NONE;
    if (!watch->disturbance || (must_yield && !watch->must_yield))
        text_replace(&watch->disturbance, reason);
    watch->must_yield |= must_yield;
    free(reason);
}

static void judge_sample(Watch *watch) {
    double others = sample_get(watch->last, "users") - watch->has_begun;
    double busy = sample_get(watch->last, "busy_percent");
    if (others > 0)
        disturb(watch, true,
                text_format("%.0f other process%s the device", others, others > 1 ? "es use" : " uses"));
    else if (!watch->has_begun && busy >= BUSY_PERCENT)
        disturb(watch, true, text_format("the device is %.0f%% busy with other work", busy));
}

static void judge_load(Watch *watch, pid_t worker) {
    Load now = load_read(watch->root, (pid_t[]){worker, watch->sensor ? process_id(watch->sensor) : 0}, 2);
    double cores = load_of_others(&watch->window_start, &now);
    watch->window_start = now;
    double light = watch->is_cpu ? LIGHT_CORES + LIGHT_SHARE * now.cpus : CROWDED_SHARE * now.cpus;
    bool is_heavy = watch->is_cpu && !watch->has_begun && cores >= fmax(HEAVY_CORES, HEAVY_SHARE * now.cpus);
    if (cores >= light)
        disturb(watch, is_heavy || watch->courtesy == COURTESY_FULL,
                text_format("others use %.1f of %d CPU core%s", fmin(cores, now.cpus), now.cpus,
                            text_plural((size_t)now.cpus)));
}

static void lose_sensor(Watch *watch, Heard heard) {
    Error ending;
    process_end(watch->sensor, 0, &ending);
    watch->sensor = NULL;
    text_replace(&watch->fault, heard == HEARD_DEATH ? ending.message : "they do not answer");
}

/* False if no sample came by `deadline_s`. */
static bool hear(Watch *watch, double deadline_s) {
    json_t *message = NULL;
    Heard heard = watch->sensor ? process_listen(watch->sensor, deadline_s, &message) : HEARD_NOTHING;
    if (heard == HEARD_MESSAGE) {
        json_decref(watch->last);
        watch->last = json_incref(json_object_get(message, "sample"));
        watch->heard_at_s = clock_seconds();
        json_decref(message);
    } else if (watch->sensor &&
               (heard == HEARD_DEATH ||
                clock_seconds() >= watch->heard_at_s + fmin(SENSOR_PATIENCE_S, (double)watch->timeout_s))) {
        lose_sensor(watch, heard);
    }
    return heard == HEARD_MESSAGE;
}

static void look(Watch *watch) {
    Load before = load_read(watch->root, &(pid_t){watch->sensor ? process_id(watch->sensor) : 0}, 1);
    if (!isnan(before.busy_s) || json_object_size(watch->last) > 0)
        stop_sleep(LOOK_S);
    while (hear(watch, 0))
        continue;
    watch->must_yield = false;
    watch->window_start = before;
    judge_load(watch, 0);
    if (!watch->must_yield) {
        /* A little load in so short a look says nothing of the run. It counts towards the first window. */
        text_replace(&watch->disturbance, NULL);
        watch->window_start = before;
    }
    judge_sample(watch);
}

Watch *watch_start(const json_t *device, const char *root, Courtesy courtesy, long long timeout_s) {
    Watch *watch = allocated(malloc(sizeof *watch));
    json_t *request = json_pack("{sO so}", "device", device, "root", text_to_json(root));
    Error error;
    *watch = (Watch){device,
                     root,
                     courtesy,
                     timeout_s,
                     .is_cpu = text_equal(text_field(device, "type"), "cpu"),
                     .sensor = process_start(SENSOR_COMMAND, NULL, request, NULL, &error),
                     .loaded = json_array(),
                     .heard_at_s = clock_seconds()};
    json_decref(request);
    if (!watch->sensor)
        watch->fault = text_copy(error.message);
    while (watch->sensor && !stop_is_asked() && !hear(watch, clock_seconds() + LOOK_S))
        continue;
    double deadline_s = clock_seconds() + CALM_PATIENCE_S;
    do
        look(watch);
    while (watch->must_yield && clock_seconds() < deadline_s && !stop_is_asked());
    watch->has_begun = true;
    return watch;
}

void watch_update(Watch *watch, pid_t worker, const char *stage) {
    static const char *const LOADED[] = {"warming up", "sampling", "sweeping", NULL};
    while (hear(watch, 0)) {
        judge_sample(watch);
        if (text_index(stage, LOADED) >= 0)
            json_array_append(watch->loaded, watch->last);
    }
    if (clock_seconds() >= watch->window_start.at_s + WINDOW_S)
        judge_load(watch, worker);
}

json_t *watch_finish(Watch *watch, json_t *results) {
    if (clock_seconds() >= watch->window_start.at_s + SHORTEST_WINDOW_S)
        judge_load(watch, 0);
    if (watch->sensor)
        process_end(watch->sensor, 0, NULL);
    watch->sensor = NULL;
    json_t *health = summary_of_samples(watch->loaded, watch->last);
    summary_add_shares(watch->last, watch->device, health, results);
    return health;
}

void watch_free(Watch *watch) {
    json_decref(watch->loaded);
    json_decref(watch->last);
    free(watch->disturbance);
    free(watch->fault);
    free(watch);
}

const char *watch_objection(const Watch *watch) {
    return watch->must_yield ? watch->disturbance : NULL;
}

const char *watch_disturbance(const Watch *watch) {
    return watch->disturbance;
}

const char *watch_fault(const Watch *watch) {
    return watch->fault;
}
