#include "agent/parent/supervisor/burner.h"

#include "agent/os/stop.h"
#include "common/os/clock.h"

#define HANG_S 30         /* a piece of work takes a fortieth of a second */
#define STOP_PATIENCE_S 3 /* for the last check, after Ctrl-C */
#define SETTLING_S 2      /* NVIDIA's power reading is the mean of the last second */
#define COOLER_BY_C 5
#define MOST_LOGGED_MISMATCHES 3 /* of a phase */

/* The memory comes last, and takes what is left. */
static const Phase SET_UP_ORDER[] = {PHASE_MATRIX, PHASE_VECTOR, PHASE_TRANSFER, PHASE_MEMORY};

static double elapsed_s(const Burner *b) {
    return b->burn->start_s ? clock_seconds() - b->burn->start_s : 0;
}

static void enter(Burner *b, unsigned state) {
    if (b->state == BURNER_RESTING)
        b->record.rested_s += elapsed_s(b) - b->since_s;
    if (b->state != BURNER_DONE)
        b->record.seconds = elapsed_s(b);
    b->state = state;
    b->since_s = elapsed_s(b);
}

/* A hang is dated by its beginning. */
static void fail_phase(Burner *b, Reason reason, const char *message) {
    double at_s = reason == REASON_TIMEOUT ? b->heard_s : elapsed_s(b);
    AUTO_FREE char *placed =
        text_format("at %.1f s in the %s phase: %s", at_s, PHASE_NAMES[b->phase], message);
    Result *setback = &b->record.phases[b->phase].setback;
    result_give_up(setback, reason, b->burn->start_s ? placed : message);
    if (result_status(setback) >= STATUS_FAILED)
        log_error("%s: %s", b->device->info.uid, setback->message);
    /* The other phases can do without one that could not be set up, unless the worker is harmed. */
    bool may_go_on = b->state == BURNER_SETTING_UP &&
                     (reason == REASON_WRONG_RESULT || result_status(setback) <= STATUS_SKIPPED);
    if (!may_go_on)
        enter(b, BURNER_DONE);
}

static void on_event(void *context, Event *event) {
    Burner *b = context;
    b->heard_s = elapsed_s(b);
    if (event->kind == EVENT_READY) {
        b->open_orders -= b->open_orders > 0;
        b->idle_from = b->watch->readings;
        b->is_trying = false;
    } else if (event->kind == EVENT_WAITING) {
        b->is_at_gate = true;
    } else if (event->kind == EVENT_PROGRESS) {
        b->is_trying |= event->stage == STAGE_TRYING;
    } else if (event->kind == EVENT_EFFORT) {
        b->phase = event->effort.phase;
        if (event->effort.seconds > 0)
            b->latest = (Stint){0, event->effort.work, event->effort.seconds};
        burn_record_add_effort(&b->record, elapsed_s(b), &event->effort);
    } else if (event->kind == EVENT_MISMATCH) {
        event->mismatch.at_s = elapsed_s(b);
        AUTO_FREE char *text = mismatch_describe(&event->mismatch);
        if (b->record.phases[event->mismatch.phase].mismatches.count < MOST_LOGGED_MISMATCHES)
            log_error("%s: wrong result %s", b->device->info.uid, text);
        burn_record_add_mismatch(&b->record, &event->mismatch);
    } else if (event->kind == EVENT_RESULT && event->result.reason) {
        fail_phase(b, event->result.reason, event->result.message);
        result_free(&event->result);
    } else if (event->kind == EVENT_RESULT) {
        result_free(&b->record.phases[b->phase].trial);
        b->record.phases[b->phase].trial = event->result;
    }
}

static void on_end(void *context, const Ending *ending) {
    Burner *b = context;
    b->worker = NULL;
    if (ending->cause == ENDED_AS_TOLD || b->state == BURNER_DONE)
        return;
    /* The matrix phase is set up first, so a new worker has lost nothing. */
    bool is_excused = b->is_trying && !ending->is_stuck;
    b->is_trying = false;
    fail_phase(b,
               is_excused                          ? REASON_UNVERIFIED
               : ending->cause == ENDED_IN_SILENCE ? REASON_TIMEOUT
                                                   : REASON_CRASH,
               worker_explain(ending).message);
}

static void order(Burner *b, BurnOrder what) {
    b->open_orders++;
    loop_order(b->worker, &(Order){.burn = what});
}

static bool is_wanted(const Burner *b, Phase phase) {
    unsigned users = 1U << phase | (phase <= PHASE_VECTOR ? 1U << PHASE_MATRIX | 1U << PHASE_STEPS : 0);
    return b->burn->plan->burn.phases & users;
}

static bool is_set_up(const Burner *b, Phase phase) {
    return is_wanted(b, phase) && !b->record.phases[phase].setback.reason;
}

static uint64_t free_bytes_of(const Reading *reading) {
    return (uint64_t)fmax(0, reading->of[TOTAL_BYTES] - reading->of[USED_BYTES]);
}

static void start_worker(Burner *b) {
    const Plan *plan = b->burn->plan;
    Assignment assignment = {b->device->info, .profile = plan->profile->kind, .retune = plan->retune,
                             .buffer_bytes = MIB * (uint64_t)plan->buffer_mib};
    b->record.free_bytes = b->set_ups ? b->record.free_bytes : free_bytes_of(&b->watch->last);
    b->open_orders = 1;
    b->worker = worker_start(b->burn->supervisor, b->device->library, false, &assignment,
                             (Listener){on_event, on_end, b});
}

static void set_up(Burner *b) {
    while (!b->worker && b->state == BURNER_SETTING_UP)
        start_worker(b);
    if (b->worker && b->is_at_gate)
        loop_order(b->worker, &(Order){.opens_gate = true});
    b->is_at_gate = false;
    if (!b->worker || b->open_orders > 0)
        return;
    while (b->set_ups < COUNT_OF(SET_UP_ORDER) && !is_wanted(b, SET_UP_ORDER[b->set_ups]))
        b->set_ups++;
    if (b->set_ups == COUNT_OF(SET_UP_ORDER)) {
        bool has_load = false;
        for (size_t i = 0; i < COUNT_OF(SET_UP_ORDER); i++)
            has_load |= is_set_up(b, SET_UP_ORDER[i]);
        loop_limit_silence(b->worker, HANG_S);
        enter(b, has_load ? BURNER_WAITING : BURNER_DONE);
        return;
    }
    b->phase = SET_UP_ORDER[b->set_ups];
    /* What is free must be from a reading that was begun after the last allocation. */
    if (b->phase == PHASE_MEMORY && b->record.free_bytes && b->watch->reader &&
        b->watch->readings < b->idle_from + 2)
        return;
    b->set_ups++;
    order(b, (BurnOrder){BURN_SET_UP, b->phase, free_bytes_of(&b->watch->last),
                         burn_schedule_seconds_of(&b->burn->segments, &b->burn->plan->burn, PHASE_MEMORY)});
}

/* A device without matrix units spends their time on vectors. */
static void run_segment(Burner *b) {
    Phase phase = b->burn->segments.items[b->segments - 1].phase;
    Phase arithmetic = is_set_up(b, PHASE_MATRIX) ? PHASE_MATRIX : PHASE_VECTOR;
    phase = phase == PHASE_MATRIX ? arithmetic : phase;
    order(b, (BurnOrder){is_set_up(b, phase == PHASE_STEPS ? arithmetic : phase) ? BURN_RUN : BURN_REST,
                         .phase = phase});
    enter(b, BURNER_BURNING);
}

/* How far the hotter part is from the temperature at which the device rests; NAN if no sensor says. */
static double margin_c(const Burner *b) {
    Reading now = b->watch->last;
    double most = (double)b->burn->plan->burn.most_temperature_c;
    health_add_margins(b->device->info.type, &now);
    return fmin(fmin(now.of[TEMPERATURE_MARGIN_C], now.of[MEMORY_TEMPERATURE_MARGIN_C]),
                most > 0 ? most - now.of[TEMPERATURE_C] : NAN);
}

static bool is_segment_due(const Burner *b) {
    return b->segments < b->burn->segments.count &&
           elapsed_s(b) >= b->burn->segments.items[b->segments].start_s;
}

/* A slow device gets every phase, if late. One that rests misses those that pass meanwhile. */
static void go_on(Burner *b) {
    bool is_resting = b->state == BURNER_RESTING;
    while (is_resting && is_segment_due(b))
        b->segments++;
    if (b->open_orders > 1)
        return;
    if (stop_is_asked() ||
        (b->segments == b->burn->segments.count && elapsed_s(b) >= b->burn->plan->burn.seconds)) {
        b->record.why_unfinished = stop_is_asked() ? "the burn was stopped" : NULL;
        order(b, (BurnOrder){is_set_up(b, PHASE_MEMORY) ? BURN_FINISH : BURN_REST, .phase = PHASE_MEMORY});
        enter(b, BURNER_FINISHING);
    } else if (!is_resting && margin_c(b) <= 0) {
        log_warning("%s: resting at %.0f C, until it is %d C cooler", b->device->info.uid,
                    b->watch->last.of[TEMPERATURE_C], COOLER_BY_C);
        order(b, (BurnOrder){.action = BURN_REST});
        enter(b, BURNER_RESTING);
    } else if (is_resting ? margin_c(b) >= COOLER_BY_C : is_segment_due(b)) {
        b->segments += !is_resting;
        run_segment(b);
    }
}

static void heed_sensors(Burner *b) {
    const Watch *watch = b->watch;
    bool is_burning = b->state == BURNER_BURNING;
    if (b->readings < watch->readings && (is_burning || b->state == BURNER_RESTING))
        burn_record_add_reading(
            &b->record, elapsed_s(b),
            is_burning && elapsed_s(b) >= b->since_s + SETTLING_S ? b->phase : PHASE_COUNT, &watch->last);
    b->readings = watch->readings;
    if (watch->last.of[LOST] > 0) {
        fail_phase(b, REASON_LOST, "the card fell off the bus");
    } else if (watch->run->sensor_fault || watch->run->was_put_off) {
        b->record.why_unfinished = "the sensors stopped answering, so nothing guards the temperature";
        enter(b, BURNER_DONE);
    }
}

void burner_tend(Burner *b) {
    watch_update(b->watch);
    if (b->device->fault && b->state != BURNER_DONE)
        fail_phase(b, REASON_DRIVER, b->device->fault);
    if (b->state != BURNER_DONE)
        heed_sensors(b);
    bool is_overdue = b->state < BURNER_BURNING || elapsed_s(b) >= b->since_s + STOP_PATIENCE_S;
    if (b->state == BURNER_FINISHING && b->open_orders == 0) {
        b->record.has_finished = !b->record.why_unfinished;
        enter(b, BURNER_DONE);
    } else if (stop_is_asked() && is_overdue &&
               (b->state < BURNER_BURNING || b->state == BURNER_FINISHING || b->open_orders > 1)) {
        b->record.why_unfinished = "the burn was stopped";
        enter(b, BURNER_DONE);
    } else if (b->state == BURNER_SETTING_UP) {
        set_up(b);
    } else if (b->burn->start_s && b->state < BURNER_FINISHING) {
        go_on(b);
    }
    b->watch->is_loaded = b->state == BURNER_BURNING;
    if (b->state != BURNER_DONE)
        return;
    if (b->worker)
        loop_dismiss(b->worker, b->open_orders == 0 ? EXIT_PATIENCE_S : 0);
    watch_end(b->watch);
}
