#include "server/analysis/drivers.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/levels.h"
#include "server/analysis/switches.h"

#define LEAST_MOVED 3 /* with fewer, the driver cannot be told from the device */
#define LEAST_STAYED 3
#define FEW_CONTROLS 7 /* with more, a switch has only a sample of those that stayed */
#define LEAST_EFFECT 0.005
#define PROOF_SIGMAS 4 /* a rollout is judged on dozens of metrics at once */
#define HARMLESS 0.02  /* "no change" rules out more than this, or than one run's noise */
#define TRIM 0.2       /* devices with a fault of their own */
#define MEDIAN_INEFFICIENCY 1.25
#define SLACK_RUNS 2
#define WORST_SHARE 2 /* a device may lose this much more than the effect and still owe it to the driver */

const char *const JUDGEMENT_NAMES[] = {"not_enough_data", "no_change", "slower", "faster"};

/* Of the devices that made one move. */
typedef struct {
    Numbers effects, uncorrected, befores, errors;
    double controls; /* of a switch that has any, on average */
} Sample;

static int by_pair(const void *a, const void *b) {
    const Switch *left = a, *right = b;
    int order = strcmp(left->from, right->from);
    order = order ? order : strcmp(left->to, right->to);
    order = order ? order : ORDER(left->series, right->series);
    return order ? order : ORDER(left->start, right->start);
}

static const Verdict *find(const Verdicts *verdicts, const char *from, const char *to) {
    for (size_t i = 0; i < verdicts->count; i++)
        if (text_equal(verdicts->items[i].from, from) && text_equal(verdicts->items[i].to, to))
            return &verdicts->items[i];
    return NULL;
}

static bool is_proven(const Verdict *verdict) {
    return verdict && (verdict->judgement == VERDICT_SLOWER || verdict->judgement == VERDICT_FASTER);
}

/* Student's t for 95%, within 1% from two degrees of freedom up. */
static double t_95(double freedom) {
    return Z_95 + 2.37 / freedom + 2.8 / (freedom * freedom) + 3.6 / pow(freedom, 3);
}

/* The trimmed mean, and its standard error from the winsorised values (Tukey and McLaughlin). */
static double trimmed_mean(Numbers *values, double *error) {
    *error = 0;
    if (values->count == 0)
        return NAN;
    size_t cut = (size_t)(TRIM * (double)values->count), last = values->count - 1 - cut;
    double kept = (double)(last + 1 - cut), mean = 0, squares = 0;
    stats_sort(values->items, values->count);
    for (size_t i = cut; i <= last; i++)
        mean += values->items[i] / kept;
    for (size_t i = 0; i < values->count; i++)
        squares += pow(values->items[min_u64(max_u64(i, cut), last)] - mean, 2);
    *error = kept > 1 ? sqrt(squares / (kept * (kept - 1))) : 0;
    return mean;
}

/* A device that made the move several times counts once. Switches without controls count only if too few have
 * any. */
static Sample gather(const Switch *switches, size_t count) {
    Sample sample = {0};
    size_t controlled = 0;
    for (size_t i = 0; i < count; i++)
        controlled += switches[i].controls > 0;
    for (size_t i = 0; controlled > 0 && i < count; i++)
        sample.controls += (double)switches[i].controls / (double)controlled;
    for (size_t start = 0, end = 0; start < count; start = end) {
        double times = 0, effect = 0, uncorrected = 0, squares = 0;
        for (; end < count && switches[end].series == switches[start].series; end++) {
            const Switch *change = &switches[end];
            if (change->controls == 0 && controlled >= LEAST_MOVED)
                continue;
            effect += change->effect;
            uncorrected += change->after - change->before;
            squares += change->error * change->error;
            times++;
        }
        if (times == 0)
            continue;
        list_add(&sample.effects, effect / times);
        list_add(&sample.uncorrected, uncorrected / times);
        list_add(&sample.errors, sqrt(squares) / times);
        list_add(&sample.befores, switches[start].before);
    }
    return sample;
}

static Judgement decide(const Panel *panel, const Verdict *verdict, double error, size_t used) {
    double size = fabs(verdict->effect), least = fmax(LEAST_EFFECT, panel->resolution / 2);
    if (used < LEAST_MOVED)
        return VERDICT_NOT_ENOUGH_DATA;
    /* One or two that stayed may have changed themselves. They can clear a driver, but not convict it alone.
     */
    bool was_felt = verdict->stayed >= LEAST_STAYED || verdict->uncorrected / verdict->effect > 0.5;
    if (size >= fmax(least, PROOF_SIGMAS * (1 + 1 / (double)used) * error) && was_felt)
        return verdict->effect < 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    bool is_slight = size < fmax(fmax(least, panel->noise / 2), verdict->margin);
    return is_slight && size + verdict->margin <= fmax(HARMLESS, panel->noise) ? VERDICT_NO_CHANGE
                                                                               : VERDICT_NOT_ENOUGH_DATA;
}

static Verdict judge(const Panel *panel, const Switch *switches, size_t count) {
    Verdict verdict = {.from = switches->from,
                       .to = switches->to,
                       .since = INT64_MAX,
                       .stayed = switches_count_stayers(panel, switches, count)};
    for (size_t i = 0; i < count; i++) {
        const Series *series = switches[i].series;
        verdict.moved += i == 0 || series != switches[i - 1].series;
        verdict.hosts += i == 0 || series->device->host_id != switches[i - 1].series->device->host_id;
        if (series->times[switches[i].start] < verdict.since)
            verdict.since = series->times[switches[i].start];
    }
    Sample sample = gather(switches, count);
    size_t used = sample.effects.count;
    double scatter = 0, each = stats_median(sample.errors.items, used);
    verdict.uncorrected = trimmed_mean(&sample.uncorrected, &scatter);
    verdict.effect = trimmed_mean(&sample.effects, &scatter);
    verdict.scatter = stats_spread(sample.effects.items, used, verdict.effect);
    verdict.before = stats_median(sample.befores.items, used);
    /* The same controls serve many switches, so their noise does not average out with the switches' own. */
    double controls = sample.controls < FEW_CONTROLS ? sample.controls : (double)verdict.stayed;
    double of_controls = verdict.stayed ? MEDIAN_INEFFICIENCY * each / sqrt(fmax(1, controls)) : 0;
    double of_noise = each / sqrt((double)used), error = hypot(fmax(scatter, of_noise), of_controls);
    verdict.margin =
        (scatter > of_noise ? t_95((double)used - 1) : t_95(fmin(30, (double)(panel->runs - panel->count)))) *
        error;
    verdict.judgement = decide(panel, &verdict, error, used);
    free(sample.effects.items);
    free(sample.uncorrected.items);
    free(sample.befores.items);
    free(sample.errors.items);
    return verdict;
}

/* The harm lasts until a later switch, which ends at `end`, goes back or makes up half of it. */
static Signal blame(const Panel *panel, const Verdict *verdict, const Switch *change, const Switch *end) {
    const Switch *later = change + 1;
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
    const Verdict *verdict = find(verdicts, change->from, change->to);
    double sum = 0, times = 0;
    for (const Switch *other = change; other < end; other++) {
        if (!text_equal(other->from, change->from) || !text_equal(other->to, change->to))
            continue;
        sum += other->effect;
        times++;
    }
    if (times > 1)
        return sum / times;
    return is_proven(verdict) ? verdict->effect : 0;
}

/* `switches` are those of one series. */
static void remove_effects(const Verdicts *verdicts, const Switch *switches, size_t count) {
    Series *series = switches->series;
    double *offsets = array_of(double, count); /* on each switch's old driver */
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
    free(offsets);
}

static Verdicts judge_pairs(const Panel *panel, const Switches *switches) {
    Verdicts verdicts = {0};
    Switches sorted = {0};
    for (size_t i = 0; i < switches->count; i++)
        list_add(&sorted, switches->items[i]);
    list_sort(&sorted, by_pair);
    for (size_t start = 0, end = 0; start < sorted.count; start = end) {
        const Switch *first = &sorted.items[start];
        while (end < sorted.count && text_equal(sorted.items[end].from, first->from) &&
               text_equal(sorted.items[end].to, first->to))
            end++;
        list_add(&verdicts, judge(panel, first, end - start));
    }
    free(sorted.items);
    return verdicts;
}

Verdicts drivers_judge(Panel *panel, Signals *signals) {
    Switches switches = switches_find(panel);
    Verdicts verdicts = judge_pairs(panel, &switches);
    for (size_t start = 0, end = 0; start < switches.count; start = end) {
        while (end < switches.count && switches.items[end].series == switches.items[start].series)
            end++;
        for (const Switch *change = switches.items + start; change < switches.items + end; change++) {
            const Verdict *verdict = find(&verdicts, change->from, change->to);
            if (verdict && verdict->judgement == VERDICT_SLOWER)
                list_add(signals, blame(panel, verdict, change, switches.items + end));
        }
        remove_effects(&verdicts, switches.items + start, end - start);
    }
    free(switches.items);
    return verdicts;
}

bool drivers_explain(const Verdicts *verdicts, const Series *series, size_t run, double size) {
    const char *from = device_driver_at(series->device, series->times[run - min_u64(run, 1 + SLACK_RUNS)]);
    const char *to =
        device_driver_at(series->device, series->times[min_u64(run + SLACK_RUNS, series->count - 1)]);
    const Verdict *verdict = find(verdicts, from, to);
    if (!is_proven(verdict))
        return false;
    /* A device may be spared the effect. It may feel more of it only as far as the others differ too. */
    double most = size * verdict->effect < 0
                      ? fabs(verdict->effect)
                      : fmin(WORST_SHARE * fabs(verdict->effect), PROOF_SIGMAS * verdict->scatter);
    return fabs(size) <= most + series->noise;
}
