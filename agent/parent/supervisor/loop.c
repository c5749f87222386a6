#include "agent/parent/supervisor/loop.h"

#include <string.h>

#include "agent/os/drivers.h"
#include "agent/os/process.h"
#include "agent/os/stop.h"
#include "common/os/clock.h"

#define LONGEST_TURN_S 0.1
/* A process stuck inside a kernel driver ignores SIGKILL. After this long it is left behind. */
#define KILL_PATIENCE_S 2.0
#define HASTY_KILL_PATIENCE_S 0.2
#define LAST_WORDS_BYTES 300
#define CANNOT_BE_KILLED "%s (process %d) cannot be killed; its driver may need a reboot"

struct Child {
    Process *process;
    const char *command;
    char *task; /* its command, driver and device */
    Listener listener;
    enum {
        WORKING,
        READY,
        DISMISSED,
        KILLED,
        STUCK
    } state;
    double deadline_s;   /* on clock_seconds() */
    size_t logged_bytes; /* of what it has printed */
    bool has_garbled;
    Ending ending; /* its cause is ENDED_BY_ITSELF until the loop gives it another */
};

/* One that is stuck stays, unheard, until it ends after all. */
static LIST_OF(Child *) children;

static void enter(Child *child, unsigned state, double patience_s) {
    child->state = state;
    child->deadline_s = clock_seconds() + patience_s;
}

static Process *start_process(const ChildSetup *setup, const char *task, Error *error) {
    for (size_t i = 0; i < children.count; i++) {
        const Child *other = children.items[i];
        if (other->state != STUCK || !text_equal(other->task, task))
            continue;
        process_wait_for_any(0);
        if (!other->process->has_exited)
            return fail_null(error, ERROR_FAILED, "an earlier " CANNOT_BE_KILLED, other->command,
                             other->process->id);
    }
    AUTO(Texts) environment = drivers_environment(setup->library, setup->cache_folder, setup->without_cache);
    return process_start(setup->command, setup->arguments, &environment, error);
}

Child *loop_start(const ChildSetup *setup, const Assignment *assignment, Listener listener) {
    Child *child = array_of(Child, 0);
    *child = (Child){.command = setup->command,
                     .task = text_format("%s %s %s", setup->command, setup->library ? setup->library : "",
                                         assignment->device.uid),
                     .listener = listener,
                     .ending = {ENDED_BY_ITSELF, .silence_s = setup->silence_s}};
    child->process = start_process(setup, child->task, &child->ending.account);
    if (!child->process) {
        listener.on_end(listener.context, &child->ending);
        free(child->task);
        free(child);
        return NULL;
    }
    child->ending.printed = &child->process->printed;
    buffer_append_text(&child->process->printed, "");
    process_send(child->process, assignment, sizeof *assignment);
    enter(child, WORKING, child->ending.silence_s);
    list_add(&children, child);
    return child;
}

bool loop_is_ready(const Child *child) {
    return child->state == READY;
}

/* An order to one that is at work is no sign of its life. */
void loop_order(Child *child, const Order *order) {
    process_send(child->process, order, sizeof *order);
    if (child->state != WORKING || order->opens_gate)
        enter(child, WORKING, child->ending.silence_s);
}

void loop_limit_silence(Child *child, double silence_s) {
    child->ending.silence_s = fmin(child->ending.silence_s, silence_s);
}

static void kill_child(Child *child) {
    process_kill(child->process);
    enter(child, KILLED, stop_is_past_deadline() ? HASTY_KILL_PATIENCE_S : KILL_PATIENCE_S);
}

void loop_dismiss(Child *child, double patience_s) {
    if (child->state >= DISMISSED)
        return;
    if (patience_s > 0)
        loop_order(child, &(Order){0});
    child->ending.cause = ENDED_AS_TOLD;
    enter(child, DISMISSED, patience_s);
    if (patience_s == 0)
        kill_child(child);
}

/* Neither a log line nor what a driver prints is a sign of progress: a driver may print while it hangs. */
static void deliver(Child *child, Event *event) {
    if (event->kind == EVENT_LOG) {
        log_at(event->log.level, "%.*s", LOG_LINE_BYTES - 1, event->log.text);
    } else if (child->ending.cause == ENDED_BY_ITSELF) {
        bool is_ready = event->kind == EVENT_READY;
        bool is_idle = is_ready || (event->kind == EVENT_WAITING && gate_is_idle(event->gate));
        if (child->state < DISMISSED)
            enter(child, is_ready ? READY : WORKING, is_idle ? INFINITY : child->ending.silence_s);
        if (event->kind == EVENT_PROGRESS)
            child->ending.stage = event->stage;
        child->listener.on_event(child->listener.context, event);
    } else if (event->kind == EVENT_RESULT) {
        result_free(&event->result);
    }
}

static bool is_keeper(const Child *child) {
    return text_equal(child->command, KEEPER_COMMAND);
}

static void hear(Child *child) {
    Buffer *printed = &child->process->printed;
    if (printed->size > child->logged_bytes)
        log_debug("%s: %s", is_keeper(child) ? "command" : "driver", printed->data + child->logged_bytes);
    if (!is_keeper(child))
        buffer_drop(printed, printed->size - min_u64(printed->size, LAST_WORDS_BYTES));
    child->logged_bytes = printed->size;
    Event event;
    Taken taken = TAKEN_NOTHING;
    while ((taken = event_take(&child->process->received, &event)) == TAKEN_EVENT)
        deliver(child, &event);
    if (taken == TAKEN_GARBAGE && child->state < KILLED) {
        child->has_garbled = true;
        kill_child(child);
    }
}

static void describe_ending(const Child *child, Error *account) {
    const Process *process = child->process;
    AUTO_FREE char *words = text_clean(is_keeper(child) ? "" : process->printed.data);
    const char *lead = *words ? "; its last output was: " : "";
    if (!process->has_exited)
        error_set(account, ERROR_FAILED, "the " CANNOT_BE_KILLED, child->command, process->id);
    else if (child->has_garbled)
        error_set(account, ERROR_FAILED, "the %s sent a message that cannot be read, and was ended%s%s",
                  child->command, lead, words);
    else if (process->signal)
        error_set(account, ERROR_FAILED, "the %s died of signal %d (%s)%s%s", child->command, process->signal,
                  strsignal(process->signal), lead, words);
    else
        error_set(account, ERROR_FAILED, "the %s exited with code %d%s%s", child->command, process->exit_code,
                  lead, words);
}

/* False once the child is gone. Its last events may arrive after its exit, so that alone is no end. */
static bool attend(Child *child) {
    const Process *process = child->process;
    if (child->state == STUCK)
        return !process->has_exited;
    hear(child);
    bool is_late = clock_seconds() >= child->deadline_s;
    if ((process->has_exited && process->open_streams == 0) || (is_late && child->state == KILLED)) {
        child->state = STUCK;
        child->ending.is_stuck = !process->has_exited;
        describe_ending(child, &child->ending.account);
        if (child->ending.is_stuck)
            log_warning("%s", child->ending.account.message);
        child->listener.on_end(child->listener.context, &child->ending);
        return child->ending.is_stuck;
    }
    if (child->state < KILLED && (is_late || process->has_exited)) {
        if (child->state == WORKING && !process->has_exited)
            child->ending.cause = ENDED_IN_SILENCE;
        kill_child(child);
    }
    return true;
}

void loop_turn(double most_s) {
    process_wait_for_any(fmin(most_s, LONGEST_TURN_S));
    size_t kept = 0;
    for (size_t i = 0; i < children.count; i++) {
        Child *child = children.items[i];
        if (attend(child)) {
            children.items[kept++] = child;
            continue;
        }
        process_free(child->process);
        free(child->task);
        free(child);
    }
    children.count = kept;
}

bool loop_has_children(void) {
    for (size_t i = 0; i < children.count; i++)
        if (children.items[i]->state != STUCK)
            return true;
    return false;
}

Load loop_read_load(const char *root) {
    LIST_OF(int) ids AUTO_FREE = {0};
    int keeper = 0;
    for (size_t i = 0; i < children.count; i++) {
        const Child *child = children.items[i];
        if (!child->process->has_exited)
            list_add(&ids, child->process->id);
        keeper = is_keeper(child) ? child->process->id : keeper;
    }
    return load_read(root, ids.items, ids.count, keeper);
}
