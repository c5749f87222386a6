#include "server/analysis/rollout_faults.h"

#include "common/text.h"
#include "server/analysis/switches.h"

#define RUNS_TO_MISS 3    /* before a metric or a device counts as lost */
#define RUNS_FOR_HABIT 32 /* show how often a metric is measured */
#define GOOD_RUNS_AFTER_TIMEOUT 3
#define TIMEOUTS_ONE_IN 10 /* of the devices may each time out once, on a busy machine */
/* Some devices go silent long after the move, since hosts are taken out of service. */
#define LATE_SILENCE_ONE_IN 4

static const Trouble BY_FAILURE[] = {[FAILURE_TIMEOUT] = TROUBLE_TIMEOUT,
                                     [FAILURE_ERROR] = TROUBLE_ERROR,
                                     [FAILURE_DRIVER] = TROUBLE_ERROR,
                                     [FAILURE_WRONG] = TROUBLE_WRONG_RESULT};

/* What some results of a series came to. */
typedef struct {
    size_t results, values, unsupported, failures;
    Failure worst;
    size_t since_failure, since_value; /* results after the last such */
} Outcome;

static Outcome outcome_of(const Series *series, size_t start, size_t end) {
    Outcome outcome = {.results = end - start};
    for (size_t run = start; run < end; run++) {
        Failure failure = failure_of(series->values[run]);
        outcome.values += series->values[run] >= 0;
        outcome.unsupported += series->values[run] == VALUE_UNSUPPORTED;
        outcome.failures += failure != FAILURE_NONE;
        outcome.worst = failure > outcome.worst ? failure : outcome.worst;
        outcome.since_failure = failure ? 0 : outcome.since_failure + 1;
        outcome.since_value = series->values[run] >= 0 ? 0 : outcome.since_value + 1;
    }
    return outcome;
}

/* Cases that count only if there are enough of them. */
typedef struct {
    Devices late[FAILURE_WRONG + 1], single_timeouts, absent, unsupported;
} Doubtful;

static void note_all(Rollout *rollout, Trouble trouble, const Devices *devices, const char *metric) {
    for (size_t i = 0; i < devices->count; i++)
        rollout_note(rollout, trouble, devices->items[i], metric, 0);
}

/* A device that failed like that about as often before the move says nothing of it. */
static void check_failures(Rollout *rollout, const Mover *mover, const Series *series, const char *metric,
                           Doubtful *doubtful) {
    size_t start = series_find(series, mover->since), end = series_find(series, mover->until);
    size_t settled = min_u64(end, series_find(series, mover->settled));
    Outcome before = outcome_of(series, start - min_u64(start, SWITCH_WINDOW), start);
    Outcome early = outcome_of(series, start, settled), whole = outcome_of(series, start, end);
    bool was_failing = before.results > 0 && before.since_failure == 0;
    if (!whole.worst || (whole.worst <= before.worst && (was_failing || 2 * before.failures * early.results >=
                                                                            early.failures * before.results)))
        return;
    if (early.worst > FAILURE_TIMEOUT || early.failures > 1) {
        rollout_note(rollout, BY_FAILURE[early.worst], mover->device, metric, 0);
    } else if (whole.worst == FAILURE_WRONG ||
               (whole.since_failure == 0 && (whole.worst > FAILURE_TIMEOUT || whole.failures > 1))) {
        list_add(&doubtful->late[whole.worst], mover->device);
    } else if (early.worst) {
        list_add(&doubtful->single_timeouts, mover->device);
        if (whole.since_failure < GOOD_RUNS_AFTER_TIMEOUT && mover->until == INT64_MAX) {
            rollout_note(rollout, TROUBLE_UNCONFIRMED, mover->device, metric, 0);
            rollout_note_need(rollout, TROUBLE_UNCONFIRMED, metric, 0,
                              GOOD_RUNS_AFTER_TIMEOUT - whole.since_failure);
        }
    }
}

/* How many of the device's runs there used to be for each value, up to that time; 0 if it had none as a
 * matter of course. */
static size_t runs_per_value(const Series *series, Moment time) {
    size_t end = series_find(series, time), start = end - min_u64(end, RUNS_FOR_HABIT);
    Outcome before = outcome_of(series, start, end);
    if (before.values == 0 || before.since_value > 1)
        return 0;
    size_t since_last = device_count_runs(series->device, series->times[end - 1], time);
    if (before.results == 1)
        return since_last == 1 && device_count_runs(series->device, 0, time) <= 2;
    size_t gaps = before.results - 1;
    size_t usual = max_u64(
        1,
        (device_count_runs(series->device, series->times[start], series->times[end - 1]) + gaps / 2) / gaps);
    return since_last <= RUNS_TO_MISS * usual ? usual : 0;
}

static bool is_absent(const Series *series, Moment since, Moment until, size_t usual) {
    return series_find(series, since) == series_find(series, until) &&
           device_count_runs(series->device, since, until) >= RUNS_TO_MISS * usual;
}

/* False if the device did not have the metric, or now has it under another method. */
static bool check_presence(const Mover *mover, const Series *series, Doubtful *doubtful) {
    size_t usual = runs_per_value(series, mover->since);
    Outcome after = outcome_of(series, series_find(series, mover->since), series_find(series, mover->until));
    if (!usual || (series->replaced_at && after.values < 2))
        return false;
    if (after.unsupported > 0 && after.since_failure == after.results &&
        (!after.values || after.since_value >= RUNS_TO_MISS))
        list_add(after.unsupported > 1 ? &doubtful->late[FAILURE_NONE] : &doubtful->unsupported,
                 mover->device);
    else if (is_absent(series, mover->since, mover->until, usual))
        list_add(&doubtful->absent, mover->device);
    return true;
}

/* Then the lab has stopped measuring it. */
static bool stayers_lost_it_too(const Rollout *rollout, const Panel *panel) {
    size_t had = 0, lost = 0;
    for (const Series *series = panel->series; series < panel->series + panel->count; series++) {
        size_t usual = rollout_mover(rollout, series->device, 0) ? 0 : runs_per_value(series, rollout->since);
        const char *version = device_version_at(series->device, rollout->subject, INT64_MAX);
        if (!usual || text_equal(version, rollout->to))
            continue;
        had++;
        lost += is_absent(series, series->times[series->count - 1] + 1, INT64_MAX, usual);
    }
    return 2 * lost > had;
}

size_t rollout_check_results(Rollout *rollout, const Panel *panel) {
    const char *metric = panel->metric.name;
    Doubtful doubtful = {0};
    size_t expected = 0;
    for (const Mover *mover = rollout->movers.items; mover < rollout->movers.items + rollout->movers.count;
         mover++) {
        const Series *series = panel_find(panel, mover->device);
        if (!series)
            continue;
        check_failures(rollout, mover, series, metric, &doubtful);
        expected += !metric_is_of_burn(metric) && check_presence(mover, series, &doubtful);
    }
    for (size_t i = 0; i < COUNT_OF(doubtful.late); i++) {
        if (rollout_is_telling(rollout, doubtful.late[i].count))
            note_all(rollout, i ? BY_FAILURE[i] : TROUBLE_LOST_METRIC, &doubtful.late[i], metric);
        free(doubtful.late[i].items);
    }
    if (doubtful.single_timeouts.count > max_u64(1, rollout->devices / TIMEOUTS_ONE_IN))
        note_all(rollout, TROUBLE_TIMEOUT, &doubtful.single_timeouts, metric);
    note_all(rollout, doubtful.unsupported.count > 1 ? TROUBLE_LOST_METRIC : TROUBLE_UNCONFIRMED,
             &doubtful.unsupported, metric);
    if (doubtful.absent.count > 0 && stayers_lost_it_too(rollout, panel))
        expected = 0;
    else
        note_all(rollout, TROUBLE_LOST_METRIC, &doubtful.absent, metric);
    free(doubtful.single_timeouts.items);
    free(doubtful.absent.items);
    free(doubtful.unsupported.items);
    return expected;
}

/* A device that the new version does not list never says that it has moved. Its siblings do. */
static void check_sibling(Rollout *rollout, const Mover *mover, const Device *sibling) {
    Moment last = 0;
    for (size_t i = 0; i < sibling->runs.count && sibling->runs.items[i] < mover->until; i++)
        last = sibling->runs.items[i];
    if (!last || last >= mover->since ||
        device_count_runs(mover->device, last, mover->since) >= RUNS_TO_MISS ||
        !text_equal(device_version_at(sibling, rollout->subject, last), rollout->from))
        return;
    bool has_had_time =
        device_count_runs(mover->device, mover->since, mover->until) >= RUNS_TO_MISS &&
        device_count_runs(mover->device, last + RUNS_TO_MISS * sibling->pace - sibling->pace / 2,
                          mover->until) > 0;
    if (has_had_time || mover->until == INT64_MAX)
        rollout_note(rollout, has_had_time ? TROUBLE_VANISHED : TROUBLE_OVERDUE, sibling, NULL, 0);
}

static void check_siblings(Rollout *rollout, const Devices *cohort) {
    for (size_t start = 0, end = 0; start < cohort->count; start = end) {
        const Mover *mover = NULL;
        for (; end < cohort->count && cohort->items[end]->host_id == cohort->items[start]->host_id; end++)
            mover = mover ? mover : rollout_mover(rollout, cohort->items[end], 0);
        for (size_t i = start; mover && i < end; i++)
            if (!rollout_mover(rollout, cohort->items[i], 0))
                check_sibling(rollout, mover, cohort->items[i]);
    }
}

static void check_absences(Rollout *rollout, const Signals *absences) {
    AUTO_FREE Devices late = {0};
    for (const Signal *signal = absences->items; signal < absences->items + absences->count; signal++) {
        const Mover *mover =
            signal->kind == KIND_SILENT ? rollout_mover(rollout, signal->device, signal->since) : NULL;
        if (!mover || (signal->until && signal->until < mover->until))
            continue;
        if (signal->since < mover->settled)
            rollout_note(rollout, TROUBLE_VANISHED, signal->device, NULL, 0);
        else
            list_add(&late, signal->device);
    }
    if (late.count * LATE_SILENCE_ONE_IN > rollout->devices)
        note_all(rollout, TROUBLE_VANISHED, &late, NULL);
    for (const Mover *mover = rollout->movers.items; mover < rollout->movers.items + rollout->movers.count;
         mover++)
        if (mover->device->is_overdue && mover->settled == INT64_MAX && mover->until == INT64_MAX)
            rollout_note(rollout, TROUBLE_OVERDUE, mover->device, NULL, 0);
}

/* A driver that does not load cannot give its version, so the agent repeats the last one that it saw. */
static bool may_have_moved(const Rollout *rollout, const Signal *signal) {
    return rollout->is_recent && !signal->until && signal->since >= rollout->since - signal->device->pace &&
           text_equal(device_version_at(signal->device, rollout->subject, signal->since), rollout->from) &&
           rollout->subject != SUBJECT_KERNEL;
}

void rollout_check_devices(Rollout *rollout, const Devices *cohort, const Signals *signals,
                           const Signals *absences) {
    check_siblings(rollout, cohort);
    check_absences(rollout, absences);
    for (const Signal *signal = signals->items; signal < signals->items + signals->count; signal++) {
        const Mover *mover =
            signal->shape == SHAPE_ECC ? rollout_mover(rollout, signal->device, signal->since) : NULL;
        if (mover && signal->since < mover->settled)
            rollout_note(rollout, TROUBLE_ECC, signal->device, NULL, 0);
        if (signal->failure == FAILURE_DRIVER && may_have_moved(rollout, signal))
            rollout_note(rollout, TROUBLE_NO_DRIVER, signal->device, NULL, 0);
    }
}
