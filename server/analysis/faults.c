#include "server/analysis/faults.h"

#include <math.h>
#include <string.h>

/* A wrong result is never an accident. One timeout may be a busy machine. */
static void report_failure(const Panel *panel, const Series *series, size_t start, size_t end,
                           Signals *signals) {
    bool timed_out = series->values[start] == VALUE_TIMEOUT;
    Signal signal =
        signal_on_runs(KIND_FAILURE, timed_out ? SHAPE_TIMEOUT : SHAPE_FAILED, panel, series, start, end);
    signal.is_confirmed = !timed_out || signal.runs > 1;
    if (signal.is_confirmed || !signal.until)
        list_add(signals, signal);
}

static void report_errors(const Panel *panel, const Series *series, size_t start, size_t end,
                          Signals *signals) {
    Signal signal = signal_on_runs(KIND_HEALTH, SHAPE_ECC, panel, series, start, end);
    signal.value = series->values[end - 1];
    signal.reference = 0;
    list_add(signals, signal);
}

void faults_in_results(const Panel *panel, const Series *series, bool counts_errors, Signals *signals) {
    for (size_t start = 0, end = 0; start < series->count; start = ++end) {
        const double *values = series->values;
        while (
            end < series->count &&
            (counts_errors ? values[end] > 0 : values[end] == VALUE_FAILED || values[end] == VALUE_TIMEOUT))
            end++;
        if (end > start)
            (counts_errors ? report_errors : report_failure)(panel, series, start, end, signals);
    }
}

double faults_reading(const json_t *readings, const char *name) {
    const json_t *reading = json_object_get(readings, name);
    const char *text = json_string_value(reading);
    char *end = NULL;
    if (!text)
        return json_is_number(reading) ? json_number_value(reading) : NAN;
    double number = strtod(text, &end);
    return end > text && !*end && isfinite(number) ? number : NAN;
}

double faults_count_harmful_throttles(const json_t *readings, const char *name) {
    static const char *const HARMFUL[] = {"thermal", "hardware", "power_brake"};
    char *reasons = json_dumps(json_object_get(readings, name), JSON_ENCODE_ANY);
    double count = reasons ? 0 : NAN;
    for (size_t i = 0; reasons && i < COUNT_OF(HARMFUL); i++)
        count += strcasestr(reasons, HARMFUL[i]) != NULL;
    free(reasons);
    return count;
}

/* A reading is bad if it is below the reading that `limit` names, or below `least`; with neither, if it is
 * not 0. */
typedef struct {
    Shape shape;
    const char *metric, *reading, *limit, *unit;
    double (*read)(const json_t *readings, const char *name);
    size_t runs_to_confirm;
    double least;
} Rule;

static const Rule RULES[] = {
    {SHAPE_ECC, "health.ecc_uncorrected", "ecc_uncorrected", NULL, "errors", faults_reading, 1, 0},
    {SHAPE_LINK, "health.pcie_width", "pcie_width", "pcie_max_width", "lanes", faults_reading, 2, 0},
    {SHAPE_LINK, "health.pcie_generation", "pcie_generation", "pcie_max_generation", "", faults_reading, 2,
     0},
    {SHAPE_THROTTLE, "health.throttle", "throttle", NULL, "reasons", faults_count_harmful_throttles, 2, 0},
    /* Low enough for cards whose ECC takes a share of the bus. sql/queries/histories.sql repeats the number.
     */
    {SHAPE_BELOW_LIMIT, "health.memory_share_percent", "memory_share_percent", NULL, "%", faults_reading, 2,
     60},
};

static void conclude(const Rule *rule, Signal *signal, Moment until, Signals *signals) {
    signal->until = until;
    signal->is_confirmed = signal->runs >= rule->runs_to_confirm;
    if (signal->is_confirmed || (signal->runs > 0 && !until))
        list_add(signals, *signal);
    signal->runs = 0;
}

/* A run without the reading neither continues nor ends a fault. */
static void apply(const Rule *rule, const Device *device, Signals *signals) {
    Signal signal = signal_on_device(KIND_HEALTH, rule->shape, device, 0, 0);
    signal.metric = rule->metric;
    signal.unit = rule->unit;
    for (size_t i = 0; i < device->spells.count; i++) {
        const Spell *spell = &device->spells.items[i];
        double value = rule->read(spell->readings, rule->reading);
        double normal = rule->limit ? faults_reading(spell->readings, rule->limit) : rule->least;
        if (isnan(value) || isnan(normal))
            continue;
        if (rule->limit || rule->least > 0 ? value >= normal : value <= 0) {
            conclude(rule, &signal, spell->since, signals);
            continue;
        }
        signal.since = signal.runs ? signal.since : spell->since;
        signal.last = spell->last;
        signal.runs += spell->runs;
        signal.value = value;
        signal.reference = normal;
    }
    conclude(rule, &signal, 0, signals);
}

void faults_in_health(const Device *device, Signals *signals) {
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        apply(&RULES[i], device, signals);
}
