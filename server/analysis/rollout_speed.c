#include "server/analysis/rollout_speed.h"

#include <math.h>

#include "common/text.h"
#include "server/analysis/course.h"
#include "server/analysis/levels.h"

#define LEAST_RUNS 2 /* on the new version, for a device to speak for it */
/* A go needs each metric's interval to rule out a loss of this much, or of so many times one run's noise. */
#define RULED_OUT 0.01
#define RULED_OUT_NOISES 2
/* Student's t is far more for two devices, though their runs show the noise too. */
#define MOST_MARGIN_SIGMAS 3
#define HINT_SIGMAS 2.5 /* a loss that is this clear is no proof, and no go either */
#define MOST_NEEDED 1000

/* A loss on one host alone that is not gross must be this large, on this many of the devices that moved. */
#define LEAST_LOSS_OF_ONE_HOST 0.03
#define ONE_HOST_ONE_IN 10
#define SHARE_OF_SLOW_RUNS 0.7
#define SHARE_TO_DOUBT 0.7
#define CHANCE_ALLOWED 1e-4 /* that stray runs look like harm, in one metric */
#define RUNS_PER_ASSUMED_DIP 100

#define ERRATIC_SHARE 0.1
/* The logarithm of how much likelier the dips are if the version causes them. */
#define ERRATIC_LIKELIHOOD 11

#define LATER_HOSTS 3
#define LATER_SHARE 0.25
#define LATER_RATIO 3

/* One rollout's switches in one panel. */
typedef struct {
    Rollout *rollout;
    const Panel *panel;
    const Verdict *verdict;
    LIST_OF(Switch) own;
} Trial;

/* The share of runs that fall clearly below the one before, leaving out those on the new version. */
static double rate_of_dips(const Trial *trial) {
    double dips = 1, runs = RUNS_PER_ASSUMED_DIP;
    const Panel *panel = trial->panel;
    for (const Series *series = panel->series; series < panel->series + panel->count; series++) {
        const Mover *mover = rollout_mover(trial->rollout, series->device, 0);
        double least = course_least_dip(panel, series->noise);
        for (size_t run = 1, end = mover ? series_find(series, mover->since) : series->count; run < end;
             run++) {
            dips += series->values[run] < series->values[run - 1] - least;
            runs++;
        }
    }
    return dips / runs;
}

/* By that share of the least step that its history would show. */
static bool is_harmed(const Trial *trial, const Switch *change, double share) {
    return (trial->verdict->stayed >= LEAST_STAYED || change->after - change->before < change->effect / 2) &&
           (double)change->slow_runs >= SHARE_OF_SLOW_RUNS * (double)change->runs_after &&
           (-change->effect >= share * course_least_step(trial->panel, change->series->noise,
                                                         change->runs_before, change->runs_after) ||
            change->dips == change->runs_after);
}

/* Whether stray runs cannot have made so many hosts look harmed for so many runs. A host's devices stray
 * together. */
static bool is_beyond_chance(const Trial *trial, const Switches *harmed) {
    double rate = rate_of_dips(trial);
    for (size_t runs = 1; runs <= SWITCH_WINDOW; runs++) {
        double expected = (double)trial->own.count * pow(rate, (double)runs), chance = 1, hosts = 0;
        const Device *last = NULL;
        for (const Switch *change = harmed->items; change < harmed->items + harmed->count; change++) {
            if (change->slow_runs < runs || (last && last->host_id == change->series->device->host_id))
                continue;
            last = change->series->device;
            chance *= expected / ++hosts;
        }
        if (chance < CHANCE_ALLOWED)
            return true;
    }
    return false;
}

/* Harm to some devices, which the verdict's trimmed mean passes over. */
static void check_devices(const Trial *trial) {
    Rollout *rollout = trial->rollout;
    double gross = area_tolerances(trial->panel->area)->gross, worst = 0;
    AUTO_FREE Switches harmed = {0};
    size_t most_runs = 0;
    for (const Switch *change = trial->own.items; change < trial->own.items + trial->own.count; change++) {
        if (!is_harmed(trial, change, 1)) {
            if (-change->effect >= gross && change->runs_after < SWITCH_WINDOW &&
                is_harmed(trial, change, SHARE_TO_DOUBT))
                rollout_note(rollout, TROUBLE_UNCONFIRMED, change->series->device, trial->panel->metric.name,
                             change->effect);
            continue;
        }
        list_add(&harmed, *change);
        worst = fmax(worst, -change->effect);
        most_runs = max_u64(most_runs, change->slow_runs);
    }
    bool spans_hosts = harmed.count > 1 && harmed.items->series->device->host_id !=
                                               harmed.items[harmed.count - 1].series->device->host_id;
    bool is_minority =
        spans_hosts ? rollout_is_telling(rollout, harmed.count)
                    : worst >= LEAST_LOSS_OF_ONE_HOST && harmed.count * ONE_HOST_ONE_IN >= rollout->devices;
    if (worst >= gross || is_minority) {
        Trouble trouble =
            worst >= gross && harmed.count < LEAST_MOVED ? TROUBLE_GROSS_LOSS : TROUBLE_SOME_SLOWER;
        if (2 * most_runs <= SWITCH_WINDOW && !is_beyond_chance(trial, &harmed))
            trouble = TROUBLE_UNCONFIRMED;
        for (const Switch *change = harmed.items; change < harmed.items + harmed.count; change++)
            rollout_note(rollout, trouble, change->series->device, trial->panel->metric.name, change->effect);
    }
}

/* Runs that are slow now and then, which each device's typical level passes over. Each host counts once. */
static void check_dips(const Trial *trial) {
    double dips = 0, runs = 0;
    for (size_t start = 0, end = 0; start < trial->own.count; start = end) {
        double host_dips = 0, host_runs = 0;
        for (; end < trial->own.count && trial->own.items[end].series->device->host_id ==
                                             trial->own.items[start].series->device->host_id;
             end++) {
            const Switch *change = &trial->own.items[end];
            bool is_step =
                change->dips > 0 && (is_harmed(trial, change, 1) || change->dips_at_end == change->dips);
            host_dips += is_step ? 0 : (double)change->dips;
            host_runs += (double)change->runs_after;
        }
        dips += host_dips / (double)(end - start);
        runs += host_runs / (double)(end - start);
    }
    double expected = dips >= ERRATIC_SHARE * runs ? runs * rate_of_dips(trial) : INFINITY;
    if (dips <= expected || dips * log(dips / expected) - dips + expected < ERRATIC_LIKELIHOOD / 2.0)
        return;
    bool is_proven = dips * log(dips / expected) - dips + expected >= ERRATIC_LIKELIHOOD;
    for (const Switch *change = trial->own.items; change < trial->own.items + trial->own.count; change++)
        if (change->dips > 0 && (is_proven || change->runs_after < SWITCH_WINDOW))
            rollout_note(trial->rollout, is_proven ? TROUBLE_ERRATIC : TROUBLE_UNCONFIRMED,
                         change->series->device, trial->panel->metric.name, 0);
}

/* An interval narrows with the root of the runs while their window fills, and then only with more devices. */
static void ask_for_more(const Trial *trial, double narrowing) {
    double total = 0;
    for (size_t i = 0; i < trial->own.count; i++)
        total += (double)trial->own.items[i].runs_after;
    size_t runs = (size_t)round(total / (double)trial->own.count), devices = trial->verdict->moved;
    double factor = fmin(narrowing * narrowing, MOST_NEEDED);
    size_t more_runs = min_u64(SWITCH_WINDOW - runs, (size_t)ceil(fmax(0, factor - 1) * (double)runs));
    factor /=
        (1 / (double)runs + 1.0 / SWITCH_WINDOW) / (1 / (double)(runs + more_runs) + 1.0 / SWITCH_WINDOW);
    size_t more_devices = min_u64(MOST_NEEDED, (size_t)ceil(fmax(0, factor - 1) * (double)devices));
    const char *metric = trial->panel->metric.name;
    rollout_note(trial->rollout, TROUBLE_UNCLEAR, NULL, metric, fmin(0, trial->verdict->effect));
    rollout_note_need(trial->rollout, TROUBLE_UNCLEAR, metric,
                      more_runs ? more_devices : max_u64(1, more_devices), more_runs);
}

static void try_to_clear(const Trial *trial) {
    const Panel *panel = trial->panel;
    const Verdict *verdict = trial->verdict;
    const Tolerances *tolerances = area_tolerances(panel->area);
    double least = fmax(levels_floor(panel, LEAST_EFFECT), tolerances->least_effect);
    double allowed = fmax(2 * least, fmax(RULED_OUT, RULED_OUT_NOISES * panel->high_noise));
    allowed *= trial->rollout->least_devices < LEAST_MOVED ? 2 : 1; /* so few can never show more */
    double margin = fmin(verdict->margin, MOST_MARGIN_SIGMAS * verdict->error), loss = -verdict->effect;
    if (loss >= least && loss > HINT_SIGMAS * verdict->error)
        ask_for_more(trial, PROOF_SIGMAS * (1 + 1 / (double)verdict->moved) * verdict->error / loss);
    else if (!(loss + margin <= allowed))
        ask_for_more(trial, margin / fmax(allowed - loss, allowed / 2));
    else
        trial->rollout->cleared_metrics++;
}

static void weigh(const Trial *trial, size_t expected) {
    Rollout *rollout = trial->rollout;
    const char *metric = trial->panel->metric.name;
    size_t ready = 0, fewest_missing = 1;
    if (trial->verdict && trial->verdict->judgement == VERDICT_SLOWER) {
        for (size_t i = 0; i < trial->own.count; i++)
            rollout_note(rollout, TROUBLE_SLOWER, trial->own.items[i].series->device, metric,
                         trial->verdict->effect);
        return;
    }
    if (trial->verdict) {
        check_devices(trial);
        check_dips(trial);
    }
    /* What only one or two of many devices measure cannot be cleared, and need not be. */
    if (expected < min_u64(rollout->least_devices, rollout->devices))
        return;
    for (size_t i = 0; i < trial->own.count; i++)
        ready += trial->own.items[i].runs_after >= LEAST_RUNS;
    if (trial->own.count < min_u64(rollout->least_devices, rollout->devices))
        fewest_missing = LEAST_RUNS;
    if (!trial->verdict || ready < min_u64(rollout->least_devices, rollout->devices))
        rollout_note_need(rollout, TROUBLE_FEW_RUNS, metric, 0, fewest_missing);
    else
        try_to_clear(trial);
}

void rollout_check_speed(Rollout *rollout, const Panel *panel, const Switches *switches,
                         const Verdicts *verdicts, size_t expected) {
    Trial trial = {rollout, panel,
                   .verdict = verdicts_find(verdicts, rollout->subject, rollout->from, rollout->to)};
    for (const Switch *change = switches->items; change < switches->items + switches->count; change++)
        if (text_equal(change->from, rollout->from) && text_equal(change->to, rollout->to))
            list_add(&trial.own, *change);
    rollout->has_controls |= trial.verdict && trial.verdict->stayed > 0;
    weigh(&trial, expected);
    free(trial.own.items);
}

void rollout_check_later_losses(Rollout *rollout, const Panel *panel, const Signal *signals, size_t count) {
    AUTO_FREE Devices fallen = {0};
    double stayers = 0, fallen_stayers = 0, worst = 0;
    for (const Signal *signal = signals; signal < signals + count; signal++) {
        if (signal->kind != KIND_REGRESSION || !signal->is_confirmed || signal->until ||
            signal->since < rollout->since)
            continue;
        const Mover *mover = rollout_mover(rollout, signal->device, signal->since);
        /* A change of another subject is that rollout's to answer for. */
        bool is_of_other =
            rollout->subject == SUBJECT_DRIVER
                ? *signal->trait
                : *signal->driver_to || (*signal->trait && !text_equal(signal->trait_value, rollout->to));
        if (mover && !is_of_other &&
            (fallen.count == 0 || fallen.items[fallen.count - 1] != signal->device)) {
            list_add(&fallen, signal->device);
            worst = fmin(worst, log1p(signal->change));
        }
        fallen_stayers += !mover;
    }
    for (size_t i = 0; fallen.count >= LATER_HOSTS && i < panel->count; i++)
        stayers += text_equal(device_version_at(panel->series[i].device, rollout->subject, INT64_MAX),
                              rollout->from);
    double share = (double)fallen.count / (double)rollout->devices;
    bool is_known =
        rollout->evidence[TROUBLE_SLOWER].is_found || rollout->evidence[TROUBLE_SOME_SLOWER].is_found;
    if (!is_known && stayers >= LEAST_STAYED && share >= LATER_SHARE &&
        devices_count_hosts(&fallen) >= LATER_HOSTS && share > LATER_RATIO * (fallen_stayers + 0.5) / stayers)
        for (size_t i = 0; i < fallen.count; i++)
            rollout_note(rollout, TROUBLE_LATER_LOSS, fallen.items[i], panel->metric.name, worst);
}
