#include "server/analysis/drivers.h"

#include <math.h>

#include "common/text.h"
#include "server/analysis/levels.h"

#define SLACK_RUNS 2
#define WORST_SHARE 2 /* a device may lose this much more than the effect and still owe it to the driver */

/* The harm lasts until one of the switches from `later` up to `end` goes back or makes up half of it. */
static Signal blame(const Panel *panel, const Verdict *verdict, const Switch *change, const Switch *later,
                    const Switch *end) {
    while (later < end && !text_equal(later->to, change->from) &&
           later->after < change->before + verdict->effect / 2)
        later++;
    Signal signal = signal_on_runs(KIND_DRIVER_REGRESSION, SHAPE_STEP, panel, change->series, change->start,
                                   later < end ? later->start : change->series->count);
    signal_set_levels(&signal, &panel->metric, verdict->effect, 0, verdict->margin / Z_95);
    signal.value = level_to_value(&panel->metric, change->after);
    signal.reference = level_to_value(&panel->metric, change->before);
    signal.driver_from = change->from;
    signal.driver_to = change->to;
    signal.peers = verdict->stayed;
    signal.is_weak = verdict->stayed == 0 || verdict->hosts == 1;
    return signal;
}

/* The effect of a switch on its series. A device that goes back and forth proves it by itself. */
static double effect_of(const Verdicts *verdicts, const Switch *change, const Switch *end) {
    const Verdict *verdict = verdicts_find(verdicts, SUBJECT_DRIVER, change->from, change->to);
    double sum = 0, times = 0;
    for (const Switch *other = change; other < end; other++) {
        if (!text_equal(other->from, change->from) || !text_equal(other->to, change->to))
            continue;
        sum += other->after - other->before;
        times++;
    }
    if (times > 1)
        return sum / times;
    return verdict_is_proven(verdict) ? verdict->effect : 0;
}

/* `switches` are those of one series. */
static void remove_effects(const Verdicts *verdicts, const Switch *switches, size_t count) {
    Series *series = switches->series;
    AUTO_FREE double *offsets = array_of(double, count); /* on each switch's old driver */
    for (size_t i = 0; i < count; i++) {
        size_t known = 0;
        while (known <= i && !text_equal(switches[known].from, switches[i].to))
            known++;
        offsets[i + 1] =
            known <= i ? offsets[known] : offsets[i] + effect_of(verdicts, &switches[i], switches + count);
        for (size_t run = switches[i].start; run < (i + 1 < count ? switches[i + 1].start : series->count);
             run++)
            series->values[run] -= offsets[i + 1];
    }
    series->driver_offset = offsets[count];
}

/* The proven move up to that driver which most devices made; NULL if there is none. */
static const Verdict *way_to(const Verdicts *verdicts, const char *driver) {
    const Verdict *best = NULL;
    for (const Verdict *verdict = verdicts->items; verdict < verdicts->items + verdicts->count; verdict++)
        if (verdict->subject == SUBJECT_DRIVER && verdict_is_proven(verdict) &&
            text_equal(verdict->to, driver) && version_is_older(verdict->from, driver) &&
            (!best || verdict->moved > best->moved))
            best = verdict;
    return best;
}

/* A device that began on a driver has the effects that others have shown for it, and is slowed by a harmful
 * one as they are. `own` are its switches. */
static void apply_to_first(const Panel *panel, const Verdicts *verdicts, Series *series, const Switch *own,
                           size_t count, Signals *signals) {
    const Verdict *way =
        way_to(verdicts, device_version_at(series->device, SUBJECT_DRIVER, series->times[0]));
    if (way && way->judgement == VERDICT_SLOWER) {
        double level = levels_typical(
            series->values, min_u64(count ? own->start : series->count, SWITCH_WINDOW), series->noise);
        Switch first = {series,        SUBJECT_DRIVER, way->from, way->to, .before = level - way->effect,
                        .after = level};
        list_add(signals, blame(panel, way, &first, own, own + count));
    }
    for (size_t steps = 0; way && steps < verdicts->count; steps++, way = way_to(verdicts, way->from))
        series->first_offset += way->effect;
}

void drivers_apply(Panel *panel, const Switches *switches, const Verdicts *verdicts, Signals *signals) {
    static const Switch NONE;
    const Switch *own = switches->count ? switches->items : &NONE, *last = own + switches->count;
    for (Series *series = panel->series; series < panel->series + panel->count; series++) {
        const Switch *end = own;
        while (end < last && end->series == series)
            end++;
        apply_to_first(panel, verdicts, series, own, (size_t)(end - own), signals);
        for (const Switch *change = own; change < end; change++) {
            const Verdict *verdict = verdicts_find(verdicts, SUBJECT_DRIVER, change->from, change->to);
            if (verdict && verdict->judgement == VERDICT_SLOWER)
                list_add(signals, blame(panel, verdict, change, change + 1, end));
        }
        if (end > own)
            remove_effects(verdicts, own, (size_t)(end - own));
        own = end;
    }
}

bool drivers_explain(const Verdicts *verdicts, const Series *series, size_t run, double size) {
    const char *from =
        device_version_at(series->device, SUBJECT_DRIVER, series->times[run - min_u64(run, 1 + SLACK_RUNS)]);
    const char *to = device_version_at(series->device, SUBJECT_DRIVER,
                                       series->times[min_u64(run + SLACK_RUNS, series->count - 1)]);
    const Verdict *verdict = verdicts_find(verdicts, SUBJECT_DRIVER, from, to);
    if (!verdict_is_proven(verdict))
        return false;
    /* A device may be spared the effect. It may feel more of it only as far as the others differ too. */
    double most = size * verdict->effect < 0
                      ? fabs(verdict->effect)
                      : fmin(WORST_SHARE * fabs(verdict->effect), PROOF_SIGMAS * verdict->scatter);
    return fabs(size) <= most + series->noise;
}
