#include "server/analysis/signal.h"

#include <math.h>

#include "common/text.h"
#include "server/analysis/levels.h"

const char *const KIND_NAMES[] = {"outlier", "regression", "improvement", "driver_regression", "unstable",
                                  "failure", "health",     "silent",      "pattern",           NULL};

const char *const SHAPE_NAMES[] = {"level",       "step",          "drift",       "noisy",   "two_speeds",
                                   "failed",      "timeout",       "ecc",         "link",    "throttle",
                                   "host_silent", "vanished",      "below_limit", "batch",   "reference",
                                   "group",       "ecc_corrected", "sensor",      "missing", "shared_key",
                                   "flag",        "rise",          "hot",         "nvlink",  NULL};

Signal signal_on_device(Kind kind, Shape shape, const Device *device, Moment since, Moment last) {
    return (Signal){.kind = kind,
                    .shape = shape,
                    .device = device,
                    .metric = "",
                    .unit = "",
                    .since = since,
                    .last = last,
                    .is_confirmed = true,
                    .change = NAN,
                    .low = NAN,
                    .high = NAN,
                    .value = NAN,
                    .reference = NAN,
                    .driver_from = "",
                    .driver_to = "",
                    .trait = "",
                    .trait_value = ""};
}

/* A small step may be dated a run early or late. */
static void name_change(Signal *signal, const Series *series, size_t start) {
    size_t slack = signal->shape == SHAPE_STEP && signal->runs > 2;
    if (start == 0 || signal->shape == SHAPE_DRIFT)
        return;
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
        const char *from = device_version_at(series->device, (Subject)subject,
                                             series->times[start - min_u64(start, 1 + slack)]);
        const char *to = device_version_at(series->device, (Subject)subject, series->times[start + slack]);
        if (!*from || !*to || text_equal(from, to))
            continue;
        if (subject == SUBJECT_DRIVER) {
            signal->driver_from = from;
            signal->driver_to = to;
        } else {
            signal->trait = SUBJECT_NAMES[subject];
            signal->trait_value = to;
        }
        return;
    }
}

Signal signal_on_runs(Kind kind, Shape shape, const Panel *panel, const Series *series, size_t start,
                      size_t end) {
    Signal signal =
        signal_on_device(kind, shape, series->device, series->times[start], series->times[end - 1]);
    signal.metric = panel->metric.name;
    signal.unit = panel->metric.unit;
    signal.method = panel->metric.method;
    signal.area = panel->area;
    signal.until = end < series->count ? series->times[end] : series->replaced_at;
    signal.runs = end - start;
    signal.peers = panel->members;
    name_change(&signal, series, start);
    return signal;
}

void signal_set_levels(Signal *signal, const Metric *metric, double level, double reference, double error) {
    signal->value = level_to_value(metric, level);
    signal->reference = level_to_value(metric, reference);
    signal->change = expm1(level - reference);
    signal->low = expm1(level - reference - Z_95 * error);
    signal->high = expm1(level - reference + Z_95 * error);
}
