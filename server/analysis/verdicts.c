#include "server/analysis/verdicts.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/levels.h"

#define FEW_CONTROLS 7 /* with more, a switch has only a sample of those that stayed */
#define HARMLESS 0.02  /* "no change" rules out more than this, or than one run's noise */
#define TRIM 0.2       /* devices with a fault of their own */
#define MEDIAN_INEFFICIENCY 1.25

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

const Verdict *verdicts_find(const Verdicts *verdicts, Subject subject, const char *from, const char *to) {
    for (const Verdict *verdict = verdicts->items; verdict < verdicts->items + verdicts->count; verdict++)
        if (verdict->subject == subject && text_equal(verdict->from, from) && text_equal(verdict->to, to))
            return verdict;
    return NULL;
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
    least = fmax(least, area_tolerances(panel->area)->least_effect);
    if (used < LEAST_MOVED)
        return VERDICT_NOT_ENOUGH_DATA;
    /* One or two that stayed may have changed themselves. They can clear a version, but not convict it alone.
     */
    bool was_felt = verdict->stayed >= LEAST_STAYED || verdict->uncorrected / verdict->effect > 0.5;
    if (size >= fmax(least, PROOF_SIGMAS * (1 + 1 / (double)used) * error) && was_felt)
        return verdict->effect < 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    return size < fmax(fmax(least, panel->noise / 2), verdict->margin) &&
                   size + verdict->margin <= fmax(HARMLESS, panel->noise)
               ? VERDICT_NO_CHANGE
               : VERDICT_NOT_ENOUGH_DATA;
}

static Verdict judge(const Panel *panel, const Switch *switches, size_t count) {
    Verdict verdict = {.subject = switches->subject,
                       .from = switches->from,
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
    verdict.error = error;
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

void verdicts_add(const Panel *panel, const Switches *switches, Verdicts *verdicts) {
    AUTO_FREE Switches sorted = {0};
    for (size_t i = 0; i < switches->count; i++)
        list_add(&sorted, switches->items[i]);
    list_sort(&sorted, by_pair);
    for (size_t start = 0, end = 0; start < sorted.count; start = end) {
        const Switch *first = &sorted.items[start];
        while (end < sorted.count && text_equal(sorted.items[end].from, first->from) &&
               text_equal(sorted.items[end].to, first->to))
            end++;
        list_add(verdicts, judge(panel, first, end - start));
    }
}
