#include "agent/parent/supervisor/measurement.h"

#include "agent/os/stop.h"

/* After this many timeouts the device is taken to be hung, and its other benchmarks are skipped. */
#define MOST_TIMEOUTS 2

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
        m->is_trying = false;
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

bool measurement_has_work(const Measurement *m) {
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

static void note_load(const Measurement *m) {
    m->watch->is_loaded =
        m->worker && !gate_is_idle(m->gate) &&
        (m->stage == STAGE_WARMING_UP || m->stage == STAGE_SAMPLING || m->stage == STAGE_SWEEPING);
}

static void on_event(void *context, Event *event) {
    Measurement *m = context;
    if (event->kind == EVENT_PROGRESS || event->kind == EVENT_READY)
        m->stage = event->kind == EVENT_READY ? STAGE_STARTING : event->stage;
    if (event->kind == EVENT_WAITING || event->kind == EVENT_RESULT)
        m->gate = event->kind == EVENT_WAITING ? event->gate : GATE_NONE;
    m->is_trying |= event->kind == EVENT_PROGRESS && event->stage == STAGE_TRYING;
    m->is_spoilt |= event->kind == EVENT_RESULT && event->result.reason == REASON_UNVERIFIED;
    note_load(m);
    if (job_of(m) && event->kind == EVENT_RESULT)
        add_result(m, event->result);
    else if (job_of(m) && (event->kind == EVENT_PROGRESS || event->kind == EVENT_SAMPLE))
        show_progress(m, event);
}

/* Where one such kernel has hung, the others of its area would each cost a timeout too. */
static void give_up_trying(Measurement *m, const Ending *ending) {
    Error fault = worker_explain(ending);
    Area area = job_of(m)->benchmark->metrics[0].area;
    error_add_context(&fault, "a kernel that has never run on such hardware failed, which need not be the "
                              "device's fault");
    do
        give_up_job(m, REASON_UNVERIFIED, fault.message);
    while (ending->cause == ENDED_IN_SILENCE && job_of(m) && job_of(m)->benchmark->metrics[0].area == area);
}

/* A new worker takes up the rest. */
static void on_end(void *context, const Ending *ending) {
    Measurement *m = context;
    bool is_timeout = ending->cause == ENDED_IN_SILENCE;
    bool is_lost = ending->cause != ENDED_AS_TOLD && measurement_has_work(m);
    m->worker = NULL;
    m->gate = GATE_NONE;
    m->is_spoilt = false;
    note_load(m);
    if (is_lost && m->is_trying)
        give_up_trying(m, ending);
    else if (is_lost)
        give_up_job(m, is_timeout ? REASON_TIMEOUT : REASON_CRASH, worker_explain(ending).message);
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

void measurement_tend(Measurement *m) {
    watch_update(m->watch);
    while (!m->worker && measurement_has_work(m))
        start_worker(m);
    if (m->worker && is_interrupted(m))
        loop_dismiss(m->worker, 0);
    else if (m->worker && loop_is_ready(m->worker) &&
             (!measurement_has_work(m) || m->is_spoilt || needs_cache_off(m) != m->without_cache))
        loop_dismiss(m->worker, EXIT_PATIENCE_S);
    if (!measurement_has_work(m))
        watch_end(m->watch);
}

void measurement_open_gate(Measurement *m) {
    m->gate = GATE_NONE;
    note_load(m);
    loop_order(m->worker, &(Order){.opens_gate = true});
}

void measurement_skip_the_rest(Measurement *m) {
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
