#include "agent/supervisor/supervisor.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/benchmarks/registry.h"
#include "agent/opencl/identity.h"
#include "agent/supervisor/drivers.h"
#include "agent/supervisor/process.h"
#include "common/clock.h"
#include "common/log.h"

/* For a driver to shut down in order. Its results are in by then. */
#define EXIT_PATIENCE_S 5.0

/* After this many timeouts the device is taken to be hung, and is not given a deadline per benchmark. */
#define MOST_TIMEOUTS 2

/* What a worker answered, up to its end. */
typedef struct {
    json_t *answers; /* devices or results; appended to */
    Heard ending;    /* HEARD_MESSAGE if it finished */
    Error fault;     /* otherwise, what became of it */
} Outcome;

static void show_stage(const json_t *request, size_t answered, const char *library, const char *stage) {
    const json_t *metrics = json_object_get(request, "metrics");
    const char *metric = json_string_value(json_array_get(metrics, answered));
    if (metric)
        log_progress("%s: %s (%zu of %zu): %s", text_field(json_object_get(request, "device"), "model"),
                     metric, answered + 1, json_array_size(metrics), stage);
    else
        log_progress("%s: %s", library, stage);
    log_debug("%s: %s", metric ? metric : library, stage);
}

/* Runs one worker to its end. Each answer, under `answer_key`, starts the deadline anew. */
static void converse(const Supervisor *supervisor, const char *library, const json_t *request,
                     const char *answer_key, Outcome *outcome) {
    Process *process = process_start(library, request, supervisor->state_folder, &outcome->fault);
    outcome->ending = HEARD_DEATH;
    if (!process)
        return;
    char stage[64] = "starting";
    double deadline_s = clock_seconds() + (double)supervisor->timeout_s;
    json_t *message = NULL;
    size_t answered = 0;
    for (bool done = false;
         !done && (outcome->ending = process_listen(process, deadline_s, &message)) == HEARD_MESSAGE;) {
        if (json_array_append(outcome->answers, json_object_get(message, answer_key)) == 0) {
            answered++;
            deadline_s = clock_seconds() + (double)supervisor->timeout_s;
        } else if (text_field(message, "stage")) {
            snprintf(stage, sizeof stage, "%s", text_field(message, "stage"));
            show_stage(request, answered, library, stage);
        }
        done = json_object_get(message, "done");
        json_decref(message);
    }
    process_end(process, outcome->ending == HEARD_NOTHING ? 0 : EXIT_PATIENCE_S, &outcome->fault);
    log_progress_clear();
    if (outcome->ending == HEARD_NOTHING)
        error_set(&outcome->fault, ERROR_FAILED, "no answer within the --timeout of %lld s",
                  supervisor->timeout_s);
    error_add_context(&outcome->fault, "while %s", stage);
}

/* One driver can be registered under two names, and then lists its devices twice. */
static void add_if_new(Inventory *inventory, const char *library, json_t *description) {
    for (size_t i = 0; i < inventory->count; i++)
        if (identity_is_same(inventory->devices[i].description, description))
            return;
    inventory->devices =
        allocated(reallocarray(inventory->devices, inventory->count + 1, sizeof(FoundDevice)));
    inventory->devices[inventory->count++] = (FoundDevice){text_copy(library), json_incref(description)};
}

static void discover_in(const Supervisor *supervisor, const char *library, Inventory *inventory) {
    Outcome outcome = {.answers = json_array()};
    json_t *request = json_object();
    converse(supervisor, library, request, "device", &outcome);
    if (outcome.ending != HEARD_MESSAGE) {
        log_warning("the driver %s failed %s", library, outcome.fault.message);
        inventory->broken_drivers++;
    } else if (json_array_size(outcome.answers) == 0) {
        log_info("The driver %s has no device here, or cannot be loaded.", library);
    }
    for (size_t i = 0; i < json_array_size(outcome.answers); i++)
        add_if_new(inventory, library, json_array_get(outcome.answers, i));
    json_decref(outcome.answers);
    json_decref(request);
}

bool supervisor_discover(const Supervisor *supervisor, Inventory *inventory, Error *error) {
    Texts libraries = drivers_list();
    *inventory = (Inventory){0};
    for (size_t i = 0; i < libraries.count; i++)
        discover_in(supervisor, libraries.items[i], inventory);
    bool has_drivers = libraries.count > 0;
    texts_free(&libraries);
    if (!has_drivers)
        return fail(error,
                    "no OpenCL driver is installed; install your GPU's, or pocl-opencl-icd for the CPU");
    return inventory->count > 0 ||
           fail(error, "no OpenCL device was found; a GPU may need this user in the groups render and video");
}

void inventory_free(Inventory *inventory) {
    for (size_t i = 0; i < inventory->count; i++) {
        free(inventory->devices[i].library);
        json_decref(inventory->devices[i].description);
    }
    free(inventory->devices);
    *inventory = (Inventory){0};
}

static json_t *request_from(size_t first, const Supervisor *supervisor, const FoundDevice *device,
                            const Plan *plan) {
    json_t *metrics = json_array();
    for (size_t i = first; i < json_array_size(plan->metrics); i++)
        json_array_append(metrics, json_array_get(plan->metrics, i));
    return json_pack("{sO so ss sb sI sI}", "device", device->description, "metrics", metrics, "profile",
                     plan->profile, "retune", plan->retune, "buffer_mib", plan->buffer_mib, "timeout_s",
                     supervisor->timeout_s);
}

/* Gives the first metric without a result one without a value. False if all have a result. */
static bool give_up_next(const Plan *plan, json_t *results, const char *status, const char *reason) {
    const char *name = json_string_value(json_array_get(plan->metrics, json_array_size(results)));
    if (name)
        json_array_append_new(results, result_without_value(&benchmark_find(name)->metric, status, reason));
    return name;
}

json_t *supervisor_measure(const Supervisor *supervisor, const FoundDevice *device, const Plan *plan) {
    Outcome outcome = {.answers = json_array()};
    /* A worker that dies costs the benchmark that it was in. A new one takes up the rest. */
    for (int timeouts = 0;
         timeouts < MOST_TIMEOUTS && json_array_size(outcome.answers) < json_array_size(plan->metrics);) {
        json_t *request = request_from(json_array_size(outcome.answers), supervisor, device, plan);
        converse(supervisor, device->library, request, "result", &outcome);
        json_decref(request);
        bool timed_out = outcome.ending == HEARD_NOTHING;
        timeouts += timed_out;
        give_up_next(plan, outcome.answers, timed_out ? "timeout" : "failed", outcome.fault.message);
    }
    while (
        give_up_next(plan, outcome.answers, "skipped", "the device stopped answering in earlier benchmarks"))
        continue;
    return outcome.answers;
}
