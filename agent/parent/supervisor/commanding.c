#include "agent/parent/supervisor/commanding.h"

#include <limits.h>
#include <string.h>

#include "agent/os/stop.h"

typedef struct {
    ToolJob *job;
    Run *runs;
    size_t count;
    double timeout_s;
    Child *keeper; /* NULL once it is gone */
    bool has_told;
    Kept kept;
    bool is_answered; /* every run has its results */
} Commanding;

int commanding_keeper_main(char **words) {
    Assignment assignment;
    if (!events_begin("clfleet-keeper", &assignment))
        return EXIT_FAILURE;
    event_send(&(Event){EVENT_KEPT, .kept = keeper_run(words, assignment.timeout_s)});
    return EXIT_SUCCESS;
}

static void on_event(void *context, Event *event) {
    Commanding *c = context;
    c->has_told |= event->kind == EVENT_KEPT;
    c->kept = event->kind == EVENT_KEPT ? event->kept : c->kept;
}

/* NULL if it ended as it should. The caller frees it. */
static char *describe_mishap(const Commanding *c, const Ending *ending, Reason *reason) {
    const Tool *tool = c->job->tool;
    const Kept *kept = &c->kept;
    Buffer text = {0};
    *reason = kept->end == KEPT_TOO_LONG || ending->cause == ENDED_IN_SILENCE ? REASON_TIMEOUT : REASON_ERROR;
    if (!c->has_told)
        buffer_append_text(&text, ending->account.message);
    else if (kept->end == KEPT_NO_FOLDER)
        buffer_format(&text, "cannot enter the folder %s: %s",
                      tool->folder ? tool->folder : "of the manifest", strerror(kept->problem));
    else if (kept->end == KEPT_NOT_STARTED)
        buffer_format(&text, "cannot start %s: %s", tool->program, strerror(kept->problem));
    else if (kept->end == KEPT_TOO_LONG)
        buffer_format(&text, "%s took over its timeout of %.0f s, and was ended", tool->program,
                      c->timeout_s);
    else if (kept->end == KEPT_FLOODED)
        buffer_format(&text, "%s printed over %s, and was ended", tool->program,
                      label_bytes(KEEPER_MOST_OUTPUT_BYTES).text);
    else if (kept->signal)
        buffer_format(&text, "%s died of signal %d (%s)", tool->program, kept->signal,
                      strsignal(kept->signal));
    else if (kept->exit_code)
        buffer_format(&text, "%s exited with code %d", tool->program, kept->exit_code);
    if (kept->left && !kept->end)
        buffer_format(&text, "%s left %zu process%s running, which the agent ended",
                      text.size ? " and" : tool->program, kept->left, kept->left > 1 ? "es" : "");
    if (kept->stuck)
        buffer_format(&text, "; %zu of its processes cannot be killed, so a driver may need a reboot",
                      kept->stuck);
    return text.data;
}

static void on_end(void *context, const Ending *ending) {
    Commanding *c = context;
    Reason reason = REASON_NONE;
    c->keeper = NULL;
    if (ending->cause == ENDED_AS_TOLD)
        return;
    for (size_t i = 0; ending->printed && i < ending->printed->size; i++)
        ending->printed->data[i] = (char)(ending->printed->data[i] ? ending->printed->data[i] : ' ');
    AUTO_FREE char *mishap = describe_mishap(c, ending, &reason);
    tool_job_add_results(c->job, ending->printed ? ending->printed->data : "", reason, mishap, c->runs,
                         c->count);
    c->is_answered = true;
}

static void start(Commanding *c, const Supervisor *supervisor, const FoundDevice *const *devices) {
    const Tool *tool = c->job->tool;
    AUTO_FREE size_t *indexes = array_of(size_t, c->count);
    for (size_t i = 0; i < c->count; i++)
        indexes[i] = devices[i]->index;
    AUTO(Texts) words = tool_job_words(c->job, c->runs, indexes, c->count);
    AUTO_FREE char *cache = supervisor_cache_folder(supervisor);
    c->timeout_s = tool->timeout_s > 0 ? tool->timeout_s : (double)supervisor->timeout_s;
    log_progress("%s: running %s", tool->is_for_host ? "this host" : devices[0]->info.model, tool->program);
    c->keeper = loop_start(&(ChildSetup){KEEPER_COMMAND, tool->is_for_host ? NULL : devices[0]->library,
                                         cache, .silence_s = c->timeout_s + 2 * KEEPER_CLOSING_S, &words},
                           &(Assignment){devices[0]->info, .timeout_s = c->timeout_s},
                           (Listener){on_event, on_end, c});
}

/* The run that says why all must give way; NULL if they need not. */
static const Run *find_put_off(const Commanding *c) {
    for (size_t i = 0; i < c->count; i++)
        if (c->runs[i].was_put_off)
            return &c->runs[i];
    return NULL;
}

/* Nobody knows how many processes the command has on a device. So others are looked for before it and after
 * it. */
static void tend(const Commanding *c, Watch *watch, size_t *last_reading) {
    watch_update(watch);
    if (c->keeper || watch->is_loaded) {
        watch->excused_readings = c->keeper ? UINT_MAX : READINGS_AFTER_HELPERS;
        *last_reading = watch->readings + READINGS_AFTER_HELPERS + 1;
    }
    watch->is_loaded = c->keeper;
    if (!c->keeper && (!watch->reader || stop_is_asked() || watch->readings >= *last_reading))
        watch_end(watch);
}

/* What disturbs one device spoils the figures of all. */
static void share_disturbance(const Commanding *c) {
    const Run *disturbed = find_put_off(c);
    for (size_t i = 0; !disturbed && i < c->count; i++)
        disturbed = c->runs[i].disturbance ? &c->runs[i] : NULL;
    for (Run *run = c->runs; disturbed && run < c->runs + c->count; run++) {
        if (run == disturbed || (run->disturbance && run->was_put_off == disturbed->was_put_off))
            continue;
        AUTO_FREE char *reason = text_format("on %s, %s", disturbed->device.uid, disturbed->disturbance);
        text_replace(&run->disturbance, reason);
        run->was_put_off = disturbed->was_put_off;
    }
}

static void answer_the_rest(const Commanding *c) {
    for (Run *run = c->runs; run < c->runs + c->count; run++) {
        /* Others can make a command slow, but not wrong. And a process that is stuck there is no other's. */
        if (c->is_answered &&
            (!run->was_put_off || c->kept.stuck || run->results.items[0].reason == REASON_WRONG_RESULT))
            continue;
        AUTO_FREE char *message =
            text_format("put off: %s", run->was_put_off ? run->disturbance : "the agent was stopped");
        while (run->results.count > 0)
            result_free(&run->results.items[--run->results.count]);
        tool_job_give_up(c->job, run, run->was_put_off ? REASON_BUSY : REASON_STOPPED, message);
    }
}

void commanding_run(Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                    const FoundDevice *const *devices, Run *runs, size_t count) {
    AUTO_FREE Watch *watches = array_of(Watch, count);
    AUTO_FREE size_t *last_readings = array_of(size_t, count);
    Commanding c = {plan->jobs[0].tool, runs, .count = count};
    for (size_t i = 0; i < count; i++)
        watches[i] = (Watch){supervisor, &runs[i], courtesy, .has_no_worker = true, .awaits_counters = true};
    watches_begin(watches, count);
    if (!find_put_off(&c) && !stop_is_asked())
        start(&c, supervisor, devices);
    for (;; loop_turn(INFINITY)) {
        if (c.keeper && (find_put_off(&c) || stop_is_asked()))
            loop_dismiss(c.keeper, KEEPER_CLOSING_S);
        for (size_t i = 0; i < count; i++)
            tend(&c, &watches[i], &last_readings[i]);
        if (!loop_has_children())
            break;
    }
    log_progress_clear();
    share_disturbance(&c);
    answer_the_rest(&c);
}
