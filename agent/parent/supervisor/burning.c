#include "agent/parent/supervisor/burning.h"

#include "agent/parent/supervisor/burner.h"
#include "common/os/clock.h"

#define TURN_S 0.02
#define PROGRESS_PERIOD_S 0.25
#define LOG_PERIOD_S 30 /* for a log, which has no line to rewrite */

/* The slowest, the hottest and the sum of the devices that are still at it; NULL if none is. */
static char *describe(const Burn *burn, const Burner *all, size_t count) {
    double speed = NAN, temperature_c = NAN, power_w = NAN, at_s = clock_seconds() - burn->start_s;
    uint64_t errors = 0;
    size_t working = 0, resting = 0;
    Phase phase = PHASE_COUNT;
    for (const Burner *b = all; b < all + count; b++) {
        for (Phase other = 0; other < PHASE_COUNT; other++)
            errors += b->record.phases[other].errors;
        if (b->state != BURNER_BURNING && b->state != BURNER_RESTING)
            continue;
        phase = working++ ? phase : b->phase;
        resting += b->state == BURNER_RESTING;
        speed = b->phase == phase && b->state == BURNER_BURNING
                    ? fmin(speed, b->latest.work / b->latest.seconds)
                    : speed;
        temperature_c = fmax(temperature_c, b->watch->last.of[TEMPERATURE_C]);
        power_w = fmax(power_w, fmax(0, power_w) + b->watch->last.of[POWER_W]);
    }
    if (working == 0)
        return NULL;
    Buffer text = {0};
    buffer_format(&text, "%.0f of %.0f s, %s", at_s, burn->plan->burn.seconds, PHASE_NAMES[phase]);
    if (count > 1)
        buffer_format(&text, ", %zu of %zu devices", working - resting, count);
    if (!isnan(speed) && phase != PHASE_STEPS)
        buffer_format(&text, ", %s%s %s", count > 1 ? "slowest " : "", label_number(speed).text,
                      BURN_METRICS[phase].unit);
    if (!isnan(temperature_c))
        buffer_format(&text, ", %s%.0f C", count > 1 ? "hottest " : "", temperature_c);
    if (!isnan(power_w))
        buffer_format(&text, ", %.0f W", power_w);
    buffer_format(&text, ", %ju error%s", (uintmax_t)errors, text_plural(errors));
    return text.data;
}

static void show_progress(const Burn *burn, const Burner *all, size_t count, double *shown_s,
                          double *logged_s) {
    double now_s = clock_seconds();
    AUTO_FREE char *line = now_s >= *shown_s + PROGRESS_PERIOD_S ? describe(burn, all, count) : NULL;
    if (!line)
        return;
    *shown_s = now_s;
    if (now_s >= *logged_s + LOG_PERIOD_S) {
        log_info("%s", line);
        *logged_s = now_s;
    }
    log_progress("%s", line);
}

static bool may_start(const Burner *all, size_t count) {
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].state == BURNER_SETTING_UP)
            return false;
        waiting += all[i].state == BURNER_WAITING;
    }
    return waiting > 0;
}

void burn_devices(Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                  const FoundDevice *const *devices, Run *runs, size_t count) {
    AUTO_FREE Burner *all = array_of(Burner, count);
    AUTO_FREE Watch *watches = array_of(Watch, count);
    Burn burn = {supervisor, plan, burn_schedule(&plan->burn), 0};
    double shown_s = 0, logged_s = 0;
    for (size_t i = 0; i < count; i++) {
        watches[i] = (Watch){supervisor, &runs[i], courtesy, .has_ended = devices[i]->fault};
        all[i] = (Burner){&burn, devices[i], .watch = &watches[i]};
    }
    log_progress("setting up %zu device%s", count, text_plural(count));
    for (watches_begin(watches, count);; loop_turn(TURN_S)) {
        if (!burn.start_s && may_start(all, count)) {
            log_info("Burning for %s.", clock_describe(plan->burn.seconds).text);
            burn.start_s = logged_s = clock_seconds();
            for (size_t i = 0; i < count; i++)
                watches[i].awaits_counters = all[i].state == BURNER_WAITING;
        }
        for (size_t i = 0; i < count; i++)
            burner_tend(&all[i]);
        show_progress(&burn, all, count, &shown_s, &logged_s);
        if (!loop_has_children())
            break;
    }
    log_progress_clear();
    for (size_t i = 0; i < count; i++)
        burn_record_conclude(&all[i].record, &plan->burn, &runs[i]);
    free(burn.segments.items);
}
