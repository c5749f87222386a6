#include "agent/parent/supervisor/compiling.h"

#include "agent/os/machine.h"
#include "agent/os/stop.h"

#define MOST_HELPERS 8
/* Room for a compiler on the host, and for a context on the device. */
#define HELPER_BYTES GIB

typedef struct {
    Child *worker; /* NULL once it has gone */
    bool has_failed;
} Helper;

static void on_event(void *context, Event *event) {
    (void)context;
    if (event->kind == EVENT_RESULT)
        result_free(&event->result);
}

static void on_end(void *context, const Ending *ending) {
    *(Helper *)context = (Helper){.has_failed = ending->cause != ENDED_AS_TOLD};
}

static size_t next_slow_job(const Plan *plan, size_t from) {
    while (from < plan->count && !plan->jobs[from].benchmark->is_slow_to_build)
        from++;
    return from;
}

static size_t count_helpers(const Supervisor *supervisor, const DeviceInfo *device, const Plan *plan,
                            size_t first) {
    size_t jobs = 0;
    for (size_t job = first; (job = next_slow_job(plan, job)) < plan->count; job++)
        jobs++;
    uint64_t room_bytes = min_u64(machine_available_bytes(supervisor->root), device->memory_bytes / 2);
    return min_u64(min_u64(jobs, MOST_HELPERS),
                   min_u64((uint64_t)loop_read_load(supervisor->root).cpus, room_bytes / HELPER_BYTES));
}

/* Gives how many are still there. After one has failed, the others might each wait out the same hang. */
static size_t hand_out_jobs(Helper *helpers, size_t count, const Plan *plan, size_t *next) {
    bool must_stop = stop_is_asked();
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        must_stop |= helpers[i].has_failed;
    for (Helper *helper = helpers; helper < helpers + count; helper++) {
        if (!helper->worker)
            continue;
        left++;
        *next = next_slow_job(plan, *next);
        if (must_stop || (loop_is_ready(helper->worker) && *next == plan->count))
            loop_dismiss(helper->worker, must_stop ? 0 : EXIT_PATIENCE_S);
        else if (loop_is_ready(helper->worker))
            worker_order(helper->worker, &plan->jobs[(*next)++]);
    }
    return left;
}

void compile_ahead(Supervisor *supervisor, const FoundDevice *device, const Plan *plan, size_t first) {
    AUTO_FREE char *key = text_format("%s\n%s", device->library, device->info.model);
    size_t count = count_helpers(supervisor, &device->info, plan, first);
    if (count < 2 || texts_have(&supervisor->compiled, key))
        return;
    texts_add(&supervisor->compiled, text_copy(key));
    log_debug("compiling ahead in %zu helpers", count);
    Helper helpers[MOST_HELPERS] = {0};
    Assignment assignment = {device->info, .profile = PROFILE_SMOKE, .retune = plan->retune,
                             .only_compiles = true};
    for (Helper *helper = helpers; helper < helpers + count; helper++)
        helper->worker = worker_start(supervisor, device->library, false, &assignment,
                                      (Listener){on_event, on_end, helper});
    for (size_t next = first; hand_out_jobs(helpers, count, plan, &next) > 0;)
        loop_turn(INFINITY);
}
