#include "agent/parent/pass/pass.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/parent/state/journal.h"
#include "agent/os/machine.h"
#include "agent/parent/pass/known_devices.h"
#include "agent/os/lock.h"
#include "agent/os/stop.h"
#include "common/os/clock.h"
#include "common/documents/document.h"
#include "common/os/files.h"
#include "common/os/log.h"
#include "common/uuid.h"

/* Several times what a first, untuned benchmark takes on two slow cores. */
#define DEFAULT_TIMEOUT_S 180
#define MOST_SECONDS 86400

bool pass_read_options(const Settings *settings, Supervisor *supervisor, Error *error) {
    const char *root = settings_get(settings, "sysroot");
    supervisor->root = root ? root : "";
    supervisor->timeout_s = DEFAULT_TIMEOUT_S;
    return settings_get_number(settings, "timeout", 1, MOST_SECONDS, &supervisor->timeout_s, error) &&
           (!root || file_exists(root) || fail_invalid(error, "'sysroot': there is no folder %s", root));
}

bool pass_begin(Pass *pass, long long wait_s, Error *error) {
    pass->lock = LOCK_NONE;
    pass->supervisor.state_folder = pass->state_folder;
    if (!pass_read_options(pass->settings, &pass->supervisor, error) ||
        !settings_get_number(pass->settings, "wait", 0, MOST_SECONDS, &wait_s, error) ||
        !lock_take(pass->settings, (double)wait_s, &pass->lock, error))
        return false;
    bool has_devices = supervisor_discover(&pass->supervisor, &pass->inventory, error);
    pass->is_listed = true;
    if (pass->is_reported && !stop_is_asked()) {
        journal_notice(pass->state_folder, "devices", NULL,
                       has_devices || pass->inventory.broken.count ? NULL : error->message);
        census_take(pass->state_folder, &pass->inventory);
    }
    return pass->inventory.count > 0;
}

void pass_end(Pass *pass) {
    inventory_free(&pass->inventory);
    lock_release(&pass->lock);
}

/* A shape that was chosen beside another's job would lower every later value. */
static void forget_tuning_since(const char *state_folder, Moment start) {
    char *folder = text_format("%s/tuning", state_folder);
    Texts paths;
    Error nothing_to_forget;
    struct stat status;
    folder_list(folder, ".json", &paths, &nothing_to_forget);
    for (size_t i = 0; i < paths.count; i++)
        if (stat(paths.items[i], &status) == 0 &&
            status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / 1000 >= start)
            unlink(paths.items[i]);
    texts_free(&paths);
    free(folder);
}

/* Takes over `message`, which may be NULL. */
static void report(const Pass *pass, const char *kind, const char *key, char *message) {
    if (message)
        log_warning("%s", message);
    if (pass->is_reported)
        journal_notice(pass->state_folder, kind, key, message);
    free(message);
}

static void report_watch(const Pass *pass, const json_t *device, const Watch *watch) {
    char *key = census_key(device);
    const char *uid = text_field(device, "uid"), *disturbance = watch_disturbance(watch);
    report(pass, "busy", key,
           disturbance ? text_format(watch_objection(watch) ? "%s was put off: %s"
                                                            : "the run of %s is marked as disturbed: %s",
                                     uid, disturbance)
                       : NULL);
    report(pass, "sensors", key,
           watch_fault(watch) ? text_format("the sensors of %s cannot be read: %s", uid, watch_fault(watch))
                              : NULL);
    free(key);
}

/* Adds the results and the health, and marks a run that was disturbed. */
static void measure_watched(const Pass *pass, const FoundDevice *device, const Plan *plan, json_t *run) {
    Moment start = clock_moment();
    Courtesy courtesy = settings_is_on(pass->settings, "force") ? COURTESY_NONE : pass->courtesy;
    Watch *watch =
        watch_start(device->description, pass->supervisor.root, courtesy, pass->supervisor.timeout_s);
    json_t *results = supervisor_measure(&pass->supervisor, device, plan, watch),
           *health = watch_finish(watch, results);
    if (json_object_size(health) > 0)
        json_object_set(run, "health", health);
    json_decref(health);
    if (watch_disturbance(watch))
        json_object_set_new(run, "disturbed", json_string(watch_disturbance(watch)));
    json_object_set_new(run, "results", results);
    if (watch_objection(watch) && pass->state_folder)
        forget_tuning_since(pass->state_folder, start);
    report_watch(pass, device->description, watch);
    watch_free(watch);
}

json_t *pass_measure(const Pass *pass, size_t index, const Plan *plan, const char *trigger) {
    const FoundDevice *device = &pass->inventory.devices[index];
    json_t *context = machine_context();
    json_object_set_new(context, "profile", json_string(plan->profile->name));
    json_t *run = json_pack("{ss si ss ss sn ss so sO}", "kind", "run", "format", DOCUMENT_FORMAT, "id",
                            uuid_random().text, "started_at", clock_now().text, "finished_at", "trigger",
                            trigger, "context", context, "device", device->description);
    if (device->fault)
        json_object_set_new(run, "results", supervisor_measure(&pass->supervisor, device, plan, NULL));
    else
        measure_watched(pass, device, plan, run);
    json_object_set_new(run, "finished_at", json_string(clock_now().text));
    journal_set(pass->state_folder, "last_run",
                json_pack("{sO sO sO ss sI sI ss*}", "at", json_object_get(run, "started_at"), "uid",
                          json_object_get(device->description, "uid"), "model",
                          json_object_get(device->description, "model"), "trigger", trigger, "results",
                          (json_int_t)json_array_size(json_object_get(run, "results")), "unmeasured",
                          (json_int_t)run_count_unmeasured(run), "disturbed", run_disturbance(run)));
    return run;
}

const char *run_disturbance(const json_t *run) {
    return text_field(run, "disturbed");
}

size_t run_count_unmeasured(const json_t *run) {
    const json_t *results = json_object_get(run, "results");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const char *status = text_field(json_array_get(results, i), "status");
        count += !text_equal(status, "ok") && !text_equal(status, "unsupported");
    }
    return count;
}
