#include "agent/parent/supervisor/supervisor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/worker/opencl/identity.h"
#include "agent/os/stop.h"
#include "agent/os/drivers.h"
#include "agent/os/process.h"
#include "agent/worker/worker.h"
#include "common/os/clock.h"
#include "common/os/log.h"

/* For a driver to shut down in order. Its results are in by then. */
#define EXIT_PATIENCE_S 5.0

/* After this many timeouts the device is taken to be hung, and is not given a deadline per benchmark. */
#define MOST_TIMEOUTS 2

#define WATCH_PERIOD_S 0.1
#define NO_ANSWER "no answer within the --timeout of %lld s"

/* What a worker answered, up to its end. */
typedef struct {
    json_t *answers;  /* devices, or an array of results for each job; appended to */
    const Plan *plan; /* NULL when devices are listed */
    Watch *watch;     /* likewise */
    Heard ending;     /* HEARD_MESSAGE if it finished */
    Error fault;      /* otherwise, what became of it */
} Outcome;

static void show_stage(const json_t *request, const Outcome *outcome, const char *library,
                       const char *stage) {
    size_t done = json_array_size(outcome->answers);
    const Job *job = outcome->plan && done < outcome->plan->count ? &outcome->plan->jobs[done] : NULL;
    const char *metric = job ? job->benchmark->metrics[__builtin_ctz(job->wanted)].name : NULL;
    if (metric)
        log_progress("%s: %s (%zu of %zu): %s", text_field(json_object_get(request, "device"), "model"),
                     metric, done + 1, outcome->plan->count, stage);
    else
        log_progress("%s: %s", library, stage);
    log_debug("%s: %s", metric ? metric : library, stage);
}

/* Why the work must end now; NULL if it need not. */
static const char *interruption(const Outcome *outcome) {
    if (stop_is_asked())
        return "the agent was stopped";
    return outcome->watch ? watch_objection(outcome->watch) : NULL;
}

static Heard await_message(Process *process, const Outcome *outcome, const char *stage, double deadline_s,
                           json_t **message) {
    Heard heard = HEARD_NOTHING;
    while (!interruption(outcome)) {
        heard = process_listen(process, fmin(deadline_s, clock_seconds() + WATCH_PERIOD_S), message);
        if (outcome->watch)
            watch_update(outcome->watch, process_id(process), stage);
        if (heard != HEARD_NOTHING || clock_seconds() >= deadline_s)
            break;
    }
    return heard;
}

/* Hears one worker to its end. Each answer, under `answer_key`, starts the deadline anew. Without a
 * `process`, the outcome's fault already says why. */
static void converse(const Supervisor *supervisor, Process *process, const char *library,
                     const json_t *request, const char *answer_key, Outcome *outcome) {
    outcome->ending = HEARD_DEATH;
    if (!process) {
        error_add_context(&outcome->fault, "while starting");
        return;
    }
    char stage[64] = "starting";
    double deadline_s = clock_seconds() + (double)supervisor->timeout_s;
    json_t *message = NULL;
    for (bool done = false; !done && (outcome->ending = await_message(process, outcome, stage, deadline_s,
                                                                      &message)) == HEARD_MESSAGE;) {
        if (json_array_append(outcome->answers, json_object_get(message, answer_key)) == 0) {
            deadline_s = clock_seconds() + (double)supervisor->timeout_s;
        } else if (text_field(message, "stage")) {
            snprintf(stage, sizeof stage, "%s", text_field(message, "stage"));
            show_stage(request, outcome, library, stage);
        }
        done = json_object_get(message, "done");
        json_decref(message);
    }
    process_end(process, outcome->ending == HEARD_NOTHING ? 0 : EXIT_PATIENCE_S, &outcome->fault);
    log_progress_clear();
    if (outcome->ending == HEARD_NOTHING && outcome->fault.kind == ERROR_UNAVAILABLE)
        error_add_context(&outcome->fault, NO_ANSWER, supervisor->timeout_s);
    else if (outcome->ending == HEARD_NOTHING)
        error_set(&outcome->fault, ERROR_FAILED, NO_ANSWER, supervisor->timeout_s);
    error_add_context(&outcome->fault, "while %s", stage);
}

/* One driver can be registered under two names, and then lists its devices twice. */
void inventory_add(Inventory *inventory, const char *library, json_t *description, const char *fault) {
    for (size_t i = 0; i < inventory->count; i++)
        if (identity_is_same(inventory->devices[i].description, description))
            return;
    inventory->devices =
        allocated(reallocarray(inventory->devices, inventory->count + 1, sizeof(FoundDevice)));
    inventory->devices[inventory->count++] =
        (FoundDevice){text_copy(library), json_incref(description), fault};
}

typedef struct {
    Process *process;
    Outcome outcome;
} Listing;

static void finish_listing(const Supervisor *supervisor, const char *library, Listing *listing,
                           Inventory *inventory) {
    Outcome *outcome = &listing->outcome;
    outcome->answers = json_array();
    converse(supervisor, listing->process, library, NULL, "device", outcome);
    if (outcome->ending != HEARD_MESSAGE && !stop_is_asked()) {
        BrokenDriver broken = {text_copy(library),
                               text_format("the driver %s failed %s", library, outcome->fault.message)};
        log_warning("%s", broken.fault);
        list_add(&inventory->broken, broken);
    } else if (outcome->ending == HEARD_MESSAGE && json_array_size(outcome->answers) == 0) {
        log_info("The driver %s has no device here, or cannot be loaded.", library);
    }
    for (size_t i = 0; i < json_array_size(outcome->answers); i++)
        inventory_add(inventory, library, json_array_get(outcome->answers, i), NULL);
    json_decref(outcome->answers);
}

bool supervisor_discover(const Supervisor *supervisor, Inventory *inventory, Error *error) {
    Texts libraries = drivers_list(LOG_WARNING);
    Listing *listings = allocated(calloc(libraries.count + 1, sizeof *listings));
    json_t *request = json_object();
    *inventory = (Inventory){0};
    /* All load at once, since each takes tenths of a second. */
    for (size_t i = 0; i < libraries.count; i++)
        listings[i].process = process_start(WORKER_COMMAND, libraries.items[i], request,
                                            supervisor->state_folder, &listings[i].outcome.fault);
    for (size_t i = 0; i < libraries.count; i++)
        finish_listing(supervisor, libraries.items[i], &listings[i], inventory);
    json_decref(request);
    free(listings);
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
    for (size_t i = 0; i < inventory->broken.count; i++) {
        free(inventory->broken.items[i].library);
        free(inventory->broken.items[i].fault);
    }
    free(inventory->broken.items);
    free(inventory->devices);
    *inventory = (Inventory){0};
}

/* GPU drivers bound their caches of compiled kernels. PoCL's would grow with every run. */
static bool needs_cache_off(const FoundDevice *device, const Job *job) {
    return job->benchmark->fills_driver_cache &&
           text_equal(text_field(device->description, "platform"), "Portable Computing Language");
}

/* For the jobs from `first` on that can share a worker. */
static json_t *request_from(size_t first, const Supervisor *supervisor, const FoundDevice *device,
                            const Plan *plan) {
    bool without_cache = needs_cache_off(device, &plan->jobs[first]);
    json_t *jobs = json_array();
    for (const Job *job = plan->jobs + first;
         job < plan->jobs + plan->count && needs_cache_off(device, job) == without_cache; job++)
        json_array_append_new(jobs, json_pack("{sI ss* sI}", "index", (json_int_t)job->index, "manifest",
                                              job->manifest ? job->manifest->path : NULL, "wanted",
                                              (json_int_t)job->wanted));
    return json_pack("{sO so so ss sb sb sI sI}", "device", device->description, "root",
                     text_to_json(supervisor->root), "jobs", jobs, "profile", plan->profile->name, "retune",
                     plan->retune, "without_cache", without_cache, "buffer_mib", plan->buffer_mib,
                     "timeout_s", supervisor->timeout_s);
}

/* Gives the first job without an answer results without values. */
static void give_up_next(const Outcome *outcome, Reason reason, const char *message) {
    const Job *job = &outcome->plan->jobs[json_array_size(outcome->answers)];
    json_t *results = json_array();
    for (size_t i = 0; job->benchmark->metrics[i].name; i++)
        if (job->wanted >> i & 1)
            json_array_append_new(results,
                                  result_without_value(&job->benchmark->metrics[i], reason, message));
    json_array_append_new(outcome->answers, results);
}

/* A worker that dies costs the benchmark that it was in. A new one takes up the rest. */
static void employ_workers(const Supervisor *supervisor, const FoundDevice *device, Outcome *outcome) {
    const json_t *answers = outcome->answers;
    for (int timeouts = 0; timeouts < MOST_TIMEOUTS && json_array_size(answers) < outcome->plan->count &&
                           !interruption(outcome);) {
        json_t *request = request_from(json_array_size(answers), supervisor, device, outcome->plan);
        size_t end = json_array_size(answers) + json_array_size(json_object_get(request, "jobs"));
        Process *process = process_start(WORKER_COMMAND, device->library, request, supervisor->state_folder,
                                         &outcome->fault);
        converse(supervisor, process, device->library, request, "results", outcome);
        json_decref(request);
        bool timed_out = outcome->ending == HEARD_NOTHING;
        timeouts += outcome->fault.kind == ERROR_UNAVAILABLE ? MOST_TIMEOUTS : timed_out;
        if (json_array_size(answers) < end && !interruption(outcome))
            give_up_next(outcome, timed_out ? REASON_TIMEOUT : REASON_CRASH, outcome->fault.message);
    }
}

json_t *supervisor_measure(const Supervisor *supervisor, const FoundDevice *device, const Plan *plan,
                           Watch *watch) {
    Outcome outcome = {.answers = json_array(), .plan = plan, .watch = watch};
    if (!device->fault)
        employ_workers(supervisor, device, &outcome);
    const char *put_off = interruption(&outcome);
    Reason reason = !put_off ? REASON_HUNG : stop_is_asked() ? REASON_STOPPED : REASON_BUSY;
    char *message = put_off ? text_format("put off: %s", put_off)
                            : text_copy("the device stopped answering in earlier benchmarks");
    while (json_array_size(outcome.answers) < plan->count)
        give_up_next(&outcome, device->fault ? REASON_DRIVER : reason,
                     device->fault ? device->fault : message);
    free(message);
    json_t *results = json_array();
    for (size_t i = 0; i < plan->count; i++)
        json_array_extend(results, json_array_get(outcome.answers, i));
    json_decref(outcome.answers);
    return results;
}
