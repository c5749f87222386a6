#include "server/analysis/health.h"

#include <math.h>

#include "common/faults.h"
#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/faults.h"
#include "server/analysis/readings.h"

#define LEAST_FOR_USUAL 3 /* devices, of which two thirds must agree */
#define CALM_AFTER_BURST (7 * DAY)

typedef enum {
    UNREAD,
    SOUND,
    FAULTY
} Condition;

typedef struct Rule {
    Shape shape;
    Area area;
    const char *metric, *reading, *limit, *unit;
    /* Sets the signal's value and reference if the readings are faulty. */
    Condition (*judge)(const struct Rule *rule, const json_t *readings, Signal *signal);
    size_t runs_to_confirm;
} Rule;

static Condition conclude_from(double value, double normal, bool is_faulty, Signal *signal) {
    if (isnan(value) || isnan(normal))
        return UNREAD;
    if (!is_faulty)
        return SOUND;
    signal->value = value;
    signal->reference = normal;
    return FAULTY;
}

static Condition above_zero(const Rule *rule, const json_t *readings, Signal *signal) {
    double value = readings_get(readings, rule->reading);
    return conclude_from(value, 0, value > 0, signal);
}

static Condition below_limit(const Rule *rule, const json_t *readings, Signal *signal) {
    double value = readings_get(readings, rule->reading);
    double normal = rule->limit ? readings_get(readings, rule->limit) : LEAST_SHARE_PERCENT;
    return conclude_from(value, normal, value < normal, signal);
}

/* An agent gives a margin only once it is used up. `limit` is the temperature. */
static Condition too_hot(const Rule *rule, const json_t *readings, Signal *signal) {
    double margin = readings_get(readings, rule->reading);
    if (isnan(readings_get(readings, rule->limit)))
        return UNREAD;
    return margin <= 0 ? conclude_from(margin, 0, true, signal) : SOUND;
}

/* Likewise it says that a card is lost, and not that it is there. */
static Condition flagged(const Rule *rule, const json_t *readings, Signal *signal) {
    Condition condition = above_zero(rule, readings, signal);
    return condition == UNREAD && text_equal(rule->reading, "lost") ? SOUND : condition;
}

/* Many cards have links that nothing is plugged into, so only fewer than usual are a fault. */
static Condition below_usual(const Rule *rule, const json_t *readings, Signal *signal) {
    double value = readings_get(readings, rule->reading);
    signal->reference = fmax(signal->reference, value);
    return conclude_from(value, signal->reference, value < signal->reference, signal);
}

static Condition throttled(const Rule *rule, const json_t *readings, Signal *signal) {
    const json_t *throttle = json_object_get(readings, rule->reading);
    int reasons = __builtin_popcount(readings_throttles(throttle) & (THROTTLE_HEAT | THROTTLE_BRAKE));
    return throttle ? conclude_from(reasons, 0, reasons > 0, signal) : UNREAD;
}

static Condition impossible(const Rule *rule, const json_t *readings, Signal *signal) {
    double value = 0;
    const char *name = readings_find_impossible(readings, &value);
    (void)rule;
    if (!name)
        return !*signal->trait || json_object_get(readings, signal->trait) ? SOUND : UNREAD;
    signal->trait = name;
    signal->value = value;
    return FAULTY;
}

static const Rule RULES[] = {
    {SHAPE_ECC, AREA_MEMORY, "health.ecc_uncorrected", "ecc_uncorrected", NULL, "errors", above_zero, 1},
    {SHAPE_LINK, AREA_LINK, "health.pcie_width", "pcie_width", "pcie_max_width", "lanes", below_limit, 2},
    {SHAPE_LINK, AREA_LINK, "health.pcie_generation", "pcie_generation", "pcie_max_generation", "",
     below_limit, 2},
    {SHAPE_THROTTLE, AREA_COMPUTE, "health.throttle", "throttle", NULL, "reasons", throttled, 2},
    {SHAPE_BELOW_LIMIT, AREA_MEMORY, "health.memory_share_percent", "memory_share_percent", NULL, "%",
     below_limit, 2},
    {SHAPE_BELOW_LIMIT, AREA_MATRIX, "health.matrix_share_percent", "matrix_share_percent", NULL, "%",
     below_limit, 2},
    {SHAPE_HOT, AREA_COMPUTE, "health.temperature_margin_c", "temperature_margin_c", "temperature_c", "C",
     too_hot, 1},
    {SHAPE_HOT, AREA_COMPUTE, "health.memory_temperature_margin_c", "memory_temperature_margin_c",
     "memory_temperature_c", "C", too_hot, 1},
    {SHAPE_NVLINK, AREA_OTHER, "health.nvlinks_up", "nvlinks_up", NULL, "links", below_usual, 1},
    {SHAPE_SENSOR, AREA_OTHER, "health.sensor", NULL, NULL, "", impossible, 2},
};

static void conclude(const Rule *rule, Signal *signal, Signals *signals) {
    signal->is_confirmed = signal->runs >= rule->runs_to_confirm;
    if (signal->is_confirmed || (signal->runs > 0 && !signal->until))
        list_add(signals, *signal);
    signal->runs = 0;
}

/* A run without the reading neither continues nor ends a fault. Errors after a reset of their counter are new
 * ones. */
static void apply(const Rule *rule, const Device *device, double usual_nvlinks, Signals *signals) {
    Signal signal = signal_on_device(KIND_HEALTH, rule->shape, device, 0, 0);
    size_t sound_runs = 0,
           calm_runs = rule->shape == SHAPE_ECC || (rule->shape == SHAPE_FLAG && rule->area == AREA_MEMORY)
                           ? 1
                           : CALM_RUNS_AFTER_RELAPSE;
    bool has_relapsed = false;
    signal.metric = rule->metric;
    signal.unit = rule->unit;
    signal.area = rule->area;
    signal.reference = rule->shape == SHAPE_NVLINK ? usual_nvlinks : NAN;
    for (const HealthPeriod *period = device->health.items;
         period < device->health.items + device->health.count; period++) {
        Condition condition = rule->judge(rule, period->readings, &signal);
        if (condition == SOUND && signal.runs > 0) {
            signal.until = sound_runs ? signal.until : period->since;
            sound_runs += period->runs;
            if (sound_runs >= calm_runs)
                conclude(rule, &signal, signals);
        } else if (condition == FAULTY) {
            has_relapsed = signal.runs > 0 && (has_relapsed || sound_runs > 0);
            signal.since = signal.runs ? signal.since : period->since;
            signal.last = period->last;
            signal.until = 0;
            signal.runs += period->runs;
            sound_runs = 0;
        }
    }
    signal.until = has_relapsed ? 0 : signal.until;
    conclude(rule, &signal, signals);
}

/* What a counter has gained between `first` and `last`. */
typedef struct {
    Moment first, last;
    double errors;
} Rise;

typedef struct {
    LIST_OF(Rise) rises;
    double count; /* NAN before the first reading */
    Moment read_at;
} Counter;

/* A counter that falls has been reset. `in_run` is what the agent saw it gain, which is all that a first run
 * can show; it may be NAN. */
static void counter_read(Counter *counter, Moment since, Moment last, double count, double in_run) {
    if (isnan(count))
        return;
    double errors = fmax(count < counter->count ? count : count - counter->count, in_run);
    if (!isnan(errors))
        list_add(&counter->rises, ((Rise){isnan(counter->count) ? since : counter->read_at, since, errors}));
    if (last > since)
        list_add(&counter->rises, ((Rise){since, last, 0}));
    counter->count = count;
    counter->read_at = last;
}

static double errors_a_day(const Rise *rises, size_t latest) {
    size_t first = latest;
    double errors = rises[latest].errors;
    while (first > 0 && rises[latest].last - rises[first - 1].first <= DAY)
        errors += rises[--first].errors;
    return errors / fmax(1, (double)(rises[latest].last - rises[first].first) / (double)DAY);
}

/* Frees the counter. The signal's value is the worst day's or, where any rise counts, the whole rise. */
static void find_bursts(Counter *counter, const FaultCounter *kind, const Device *device, const char *metric,
                        Signals *signals) {
    Signal signal = signal_on_device(KIND_HEALTH, kind == FAULT_COUNTERS ? SHAPE_ECC_CORRECTED : SHAPE_RISE,
                                     device, 0, 0);
    bool counts_any = kind->burst <= 1;
    signal.metric = metric;
    signal.area = kind->area;
    signal.reference = 0;
    signal.unit = counts_any ? "errors" : "errors a day";
    for (size_t i = 0; i < counter->rises.count; i++) {
        const Rise *rise = &counter->rises.items[i];
        double rate = counts_any || rise->errors == 0 ? rise->errors : errors_a_day(counter->rises.items, i);
        if (rate >= kind->burst) {
            signal.since = signal.runs ? signal.since : rise->last;
            signal.value = round(signal.runs++ == 0 ? rate
                                 : counts_any       ? signal.value + rate
                                                    : fmax(signal.value, rate));
            signal.last = rise->last;
            signal.until = 0;
        } else if (signal.runs > 0 && rise->last - signal.last >= CALM_AFTER_BURST) {
            signal.until = signal.last + CALM_AFTER_BURST;
            list_add(signals, signal);
            signal.runs = 0;
        }
    }
    if (signal.runs > 0)
        list_add(signals, signal);
    free(counter->rises.items);
}

static double latest_nvlinks(const Device *device) {
    return device->health.count
               ? readings_get(device->health.items[device->health.count - 1].readings, "nvlinks_up")
               : NAN;
}

double health_usual_nvlinks(const Devices *cohort) {
    AUTO_FREE Numbers counts = {0};
    for (size_t i = 0; i < cohort->count; i++)
        if (!isnan(latest_nvlinks(cohort->items[i])))
            list_add(&counts, latest_nvlinks(cohort->items[i]));
    if (counts.count < LEAST_FOR_USUAL)
        return NAN;
    double usual = stats_median(counts.items, counts.count);
    size_t agreeing = 0;
    for (size_t i = 0; i < counts.count; i++)
        agreeing += counts.items[i] == usual;
    return 3 * agreeing >= 2 * counts.count ? usual : NAN;
}

static void check_device(const Device *device, double usual_nvlinks, Signals *signals) {
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        apply(&RULES[i], device, usual_nvlinks, signals);
    for (const FaultFlag *flag = FAULT_FLAGS; flag->metric; flag++)
        apply(&(Rule){SHAPE_FLAG, flag->area, flag->metric, faults_reading_of(flag->metric), NULL, "",
                      flagged, 1},
              device, NAN, signals);
    for (const FaultCounter *kind = FAULT_COUNTERS; kind->metric; kind++) {
        const char *name = faults_reading_of(kind->metric);
        AUTO_FREE char *rise = text_format("%s" RISE_SUFFIX, name);
        Counter counter = {.count = NAN};
        for (const HealthPeriod *period = device->health.items;
             period < device->health.items + device->health.count; period++)
            counter_read(&counter, period->since, period->last, readings_get(period->readings, name),
                         readings_get(period->readings, rise));
        find_bursts(&counter, kind, device, kind->metric, signals);
    }
}

void health_check(const Devices *devices, double usual_nvlinks, Signals *signals) {
    for (size_t i = 0; i < devices->count; i++)
        if (devices->items[i]->health.count > 0)
            check_device(devices->items[i], usual_nvlinks, signals);
}

void health_check_counter(const Panel *panel, const Series *series, Role role, Signals *signals) {
    if (role == ROLE_CORRECTED) {
        Counter counter = {.count = NAN};
        for (size_t i = 0; i < series->count; i++)
            counter_read(&counter, series->times[i], series->times[i],
                         series->values[i] >= 0 ? series->values[i] : NAN, NAN);
        find_bursts(&counter, FAULT_COUNTERS, series->device, panel->metric.name, signals);
        return;
    }
    for (size_t start = 0, end = 0; start < series->count; start = ++end) {
        while (end < series->count && series->values[end] > 0)
            end++;
        if (end == start)
            continue;
        Signal signal = signal_on_runs(KIND_HEALTH, SHAPE_ECC, panel, series, start, end);
        signal.value = series->values[end - 1];
        signal.reference = 0;
        list_add(signals, signal);
    }
}
