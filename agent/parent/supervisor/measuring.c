#include "agent/parent/supervisor/measuring.h"

#include <limits.h>

#include "agent/parent/supervisor/compiling.h"
#include "agent/parent/supervisor/measurement.h"

/* A time in which every device that took part was at work. */
typedef struct {
    double start_s, end_s; /* on clock_seconds(); 0 if there was none */
    unsigned devices;
} Window;

typedef struct {
    Supervisor *supervisor;
    const Plan *plan;
    Measurement *all;
    size_t count;
    Window *windows; /* one for each job */
    double start_s;
} Set;

#define EACH_AT_WORK(m, set)                                                                                 \
    for (Measurement *m = (set)->all; (m) < (set)->all + (set)->count; (m)++) /* NOLINT: a declaration */    \
        if (measurement_has_work(m))

/* Whether it uses nothing that the devices share: no link, and next to none of the host. */
static bool stays_on_device(const Job *job) {
    for (size_t i = 0; job->benchmark->metrics[i].name; i++) {
        Area area = job->benchmark->metrics[i].area;
        if (job->wanted >> i & 1 && area != AREA_MEMORY && area != AREA_COMPUTE && area != AREA_MATRIX)
            return false;
    }
    return !job->manifest;
}

/* False if every device has begun it. */
static bool start_job(const Set *set, size_t index) {
    const Job *job = &set->plan->jobs[index];
    bool in_turns = job->benchmark->needs_company || !(set->plan->is_together || stays_on_device(job));
    bool has_started = false;
    EACH_AT_WORK (m, set) {
        if (m->job == index && !m->gate && !(in_turns && has_started)) {
            worker_order(m->worker, job);
            has_started = true;
        }
    }
    return has_started;
}

static void compile_for_the_untuned(const Set *set) {
    EACH_AT_WORK (m, set) {
        if (m->gate != GATE_UNTUNED)
            continue;
        m->watch->excused_readings = UINT_MAX;
        compile_ahead(set->supervisor, m->device, set->plan, m->job);
        m->watch->excused_readings = READINGS_AFTER_HELPERS;
    }
}

static void open_gate(const Set *set, Gate gate, Window *window) {
    if (gate == GATE_UNTUNED)
        compile_for_the_untuned(set);
    if (gate == GATE_LOADED)
        window->start_s = clock_seconds();
    if (gate == GATE_SAMPLED)
        window->end_s = clock_seconds();
    EACH_AT_WORK (m, set) {
        if (m->gate == gate) {
            window->devices += gate == GATE_SAMPLED;
            measurement_open_gate(m);
        }
    }
}

/* While a job waits for the verdict, no device waits for a slower one, or for one that hangs. */
static void let_each_go_on(const Set *set) {
    EACH_AT_WORK (m, set) {
        const Job *job = &set->plan->jobs[m->job];
        if (!m->gate && loop_is_ready(m->worker) && !job->benchmark->needs_company)
            worker_order(m->worker, job);
    }
}

/* The barrier. A device that has lost a job to a crash may be ahead, and waits for the others. */
static void go_on_if_all_wait(const Set *set) {
    size_t first = SIZE_MAX;
    Gate gate = GATE_COUNT;
    EACH_AT_WORK (m, set) {
        if (!m->gate && !loop_is_ready(m->worker))
            return;
        first = min_u64(first, m->job);
        gate = m->gate && m->gate < gate ? m->gate : gate;
    }
    if (first < SIZE_MAX && (gate == GATE_UNTUNED || !start_job(set, first)))
        open_gate(set, gate, &set->windows[first]);
}

/* A value stands only if every device that has the benchmark worked from before the first sample of any until
 * after the last of all. Each job of such a plan has one metric. */
static void vouch_for_overlap(const Set *set, size_t job) {
    const Window *window = &set->windows[job];
    unsigned able = 0;
    for (size_t i = 0; i < set->count; i++)
        able += result_status(&set->all[i].run->results.items[job]) != STATUS_UNSUPPORTED;
    for (size_t i = 0; i < set->count; i++) {
        Result *result = &set->all[i].run->results.items[job];
        if (result->has_value && window->devices < able) {
            AUTO_FREE char *message =
                text_format("only %u of %u devices worked all the time", window->devices, able);
            result_give_up(result, REASON_NO_OVERLAP, message);
        } else if (result->has_value && able < 2) {
            result_give_up(result, REASON_NOT_OFFERED, "no other device of this host has this benchmark");
        } else if (result->has_value) {
            result->company = window->devices;
            result_add_fact(result, "devices", window->devices);
            result_add_fact(result, "window_start_s", window->start_s - set->start_s);
            result_add_fact(result, "window_s", window->end_s - window->start_s);
        }
    }
}

void measure_devices(Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                     const FoundDevice *const *devices, Run *runs, size_t count) {
    AUTO_FREE Measurement *all = array_of(Measurement, count);
    AUTO_FREE Watch *watches = array_of(Watch, count);
    AUTO_FREE Window *windows = array_of(Window, plan->count);
    const Set set = {supervisor, plan, all, count, windows, clock_seconds()};
    for (size_t i = 0; i < count; i++) {
        watches[i] = (Watch){supervisor, &runs[i], courtesy, .has_ended = devices[i]->fault};
        all[i] = (Measurement){supervisor, plan, devices[i], &runs[i], .watch = &watches[i]};
    }
    for (watches_begin(watches, count);; loop_turn(INFINITY)) {
        for (size_t i = 0; i < count; i++)
            measurement_tend(&all[i]);
        if (plan->is_hasty)
            let_each_go_on(&set);
        go_on_if_all_wait(&set);
        if (!loop_has_children())
            break;
    }
    log_progress_clear();
    for (size_t i = 0; i < count; i++)
        measurement_skip_the_rest(&all[i]);
    for (size_t job = 0; job < plan->count; job++)
        if (plan->jobs[job].benchmark->needs_company)
            vouch_for_overlap(&set, job);
}
