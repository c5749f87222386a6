#include "agent/parent/supervisor/measuring.h"

#include "agent/os/stop.h"

/* After this many timeouts the device is taken to be hung, and its other benchmarks are skipped. */
#define MOST_TIMEOUTS 2

/* One device's way through the plan. */
typedef struct {
    const Supervisor *supervisor;
    const Plan *plan;
    const FoundDevice *device;
    Run *run;
    Watch *watch;
    Child *worker; /* NULL between two */
    bool without_cache;
    Stage stage;
    size_t job;        /* the first that lacks a result */
    unsigned answered; /* a bit for each of its metrics that has one */
    int timeouts;
} Measurement;

static const Job *job_of(const Measurement *m) {
    return m->job < m->plan->count ? &m->plan->jobs[m->job] : NULL;
}

/* Of the job's metrics, the one whose result is next. */
static int next_metric(const Measurement *m) {
    return __builtin_ctz(job_of(m)->wanted & ~m->answered);
}

static void add_result(Measurement *m, Result result) {
    result.metric = &job_of(m)->benchmark->metrics[next_metric(m)];
    list_add(&m->run->results, result);
    m->answered |= 1U << next_metric(m);
    if (m->answered == job_of(m)->wanted) {
        m->job++;
        m->answered = 0;
    }
}

static void give_up_job(Measurement *m, Reason reason, const char *message) {
    Result result = {0};
    result_give_up(&result, reason, message);
    for (size_t job = m->job; m->job == job;)
        add_result(m, result);
}

static bool is_interrupted(const Measurement *m) {
    return stop_is_asked() || m->run->was_put_off;
}

static bool has_work(const Measurement *m) {
    return job_of(m) && !m->device->fault && m->timeouts < MOST_TIMEOUTS && !is_interrupted(m);
}

static void show_progress(const Measurement *m, const Event *event) {
    const char *metric = job_of(m)->benchmark->metrics[next_metric(m)].name;
    Label sample =
        event->kind == EVENT_SAMPLE
            ? label_format(", about %s %s", label_number(event->sample.value).text, event->sample.unit.text)
            : (Label){0};
    log_progress("%s: %s (%zu of %zu): %s%s", m->device->info.model, metric, m->job + 1, m->plan->count,
                 STAGE_WORDS[m->stage], sample.text);
    if (event->kind == EVENT_PROGRESS)
        log_debug("%s: %s", metric, STAGE_WORDS[m->stage]);
}

static void on_event(void *context, Event *event) {
    Measurement *m = context;
    if (event->kind == EVENT_PROGRESS || event->kind == EVENT_READY)
        m->stage = event->kind == EVENT_READY ? STAGE_STARTING : event->stage;
    m->watch->is_loaded =
        m->stage == STAGE_WARMING_UP || m->stage == STAGE_SAMPLING || m->stage == STAGE_SWEEPING;
    if (job_of(m) && event->kind == EVENT_RESULT)
        add_result(m, event->result);
    else if (job_of(m) && (event->kind == EVENT_PROGRESS || event->kind == EVENT_SAMPLE))
        show_progress(m, event);
}

/* A worker that dies costs the benchmark that it was in. A new one takes up the rest. */
static void on_end(void *context, const Ending *ending) {
    Measurement *m = context;
    bool is_timeout = ending->cause == ENDED_IN_SILENCE;
    m->worker = NULL;
    m->watch->is_loaded = false;
    if (ending->cause != ENDED_AS_TOLD && has_work(m))
        give_up_job(m, is_timeout ? REASON_TIMEOUT : REASON_CRASH,
                    worker_explain(m->supervisor, ending).message);
    m->timeouts += ending->is_stuck ? MOST_TIMEOUTS : is_timeout;
}

/* GPU drivers bound their caches of compiled kernels. PoCL's would grow with every run. */
static bool needs_cache_off(const Measurement *m) {
    return job_of(m)->benchmark->fills_driver_cache &&
           text_equal(m->device->info.platform, "Portable Computing Language");
}

static void start_worker(Measurement *m) {
    /* A shape that was chosen beside other devices' work would lower every later value. */
    Assignment assignment = {m->device->info, .profile = m->plan->profile->kind, .retune = m->plan->retune,
                             .saves_tuning = !m->plan->is_together,
                             .buffer_bytes = MIB * (uint64_t)m->plan->buffer_mib};
    m->without_cache = needs_cache_off(m);
    m->worker = worker_start(m->supervisor, m->device->library, m->without_cache, &assignment,
                             (Listener){on_event, on_end, m});
}

/* Sees to it that the device has a worker that can do its next job, or none if there is no such job. */
static void tend(Measurement *m) {
    watch_update(m->watch);
    while (!m->worker && has_work(m))
        start_worker(m);
    if (m->worker && is_interrupted(m))
        loop_dismiss(m->worker, 0);
    else if (m->worker && loop_is_ready(m->worker) &&
             (!has_work(m) || needs_cache_off(m) != m->without_cache))
        loop_dismiss(m->worker, EXIT_PATIENCE_S);
    if (!has_work(m))
        watch_end(m->watch);
}

/* The barrier. A device that has lost a job to a crash may be ahead, and waits for the others. */
static void start_job_if_all_wait(Measurement *all, size_t count) {
    size_t first = SIZE_MAX;
    for (const Measurement *m = all; m < all + count; m++) {
        if (has_work(m) && !loop_is_ready(m->worker))
            return;
        first = has_work(m) ? min_u64(first, m->job) : first;
    }
    for (const Measurement *m = all; m < all + count; m++) {
        if (!has_work(m) || m->job != first)
            continue;
        Order order = {job_of(m)->wanted, .index = job_of(m)->index};
        text_store(order.manifest, job_of(m)->manifest ? job_of(m)->manifest->path : "");
        loop_order(m->worker, &order);
    }
}

static void skip_the_rest(Measurement *m) {
    AUTO_FREE char *put_off = text_format("put off: %s", stop_is_asked()       ? "the agent was stopped"
                                                         : m->run->was_put_off ? m->run->disturbance
                                                                               : "");
    while (job_of(m))
        if (m->device->fault)
            give_up_job(m, REASON_DRIVER, m->device->fault);
        else if (is_interrupted(m))
            give_up_job(m, stop_is_asked() ? REASON_STOPPED : REASON_BUSY, put_off);
        else
            give_up_job(m, REASON_HUNG, "the device stopped answering in earlier benchmarks");
}

void measure_devices(const Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                     const FoundDevice *const *devices, Run *runs, size_t count) {
    AUTO_FREE Measurement *all = array_of(Measurement, count);
    AUTO_FREE Watch *watches = array_of(Watch, count);
    for (size_t i = 0; i < count; i++) {
        watches[i] = (Watch){supervisor, &runs[i], courtesy, .has_ended = devices[i]->fault};
        all[i] = (Measurement){supervisor, plan, devices[i], &runs[i], .watch = &watches[i]};
    }
    for (watches_begin(watches, count);; loop_turn(INFINITY)) {
        for (size_t i = 0; i < count; i++)
            tend(&all[i]);
        start_job_if_all_wait(all, count);
        if (!loop_has_children())
            break;
    }
    log_progress_clear();
    for (size_t i = 0; i < count; i++)
        skip_the_rest(&all[i]);
}
