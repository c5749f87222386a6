#include "agent/parent/run/burn_curves.h"

#include "agent/parent/run/health.h"
#include "common/text.h"

#define MOST_POINTS 300

static size_t slot_of(double at_s, double burn_s) {
    return (size_t)(MOST_POINTS * at_s / fmax(burn_s, 1));
}

static Curve curve_of(const char *title, const char *label, const char *unit) {
    Curve curve = {CURVE_LINE, label_format("%s", title), {"time", "s", false}, {{0}, {0}, false}};
    text_store(curve.y.label, label);
    text_store(curve.y.unit, unit);
    return curve;
}

void burn_curves_add_speed(const PhaseRecord *phase, double burn_s, Result *result) {
    const Stint *end = phase->stints.items + phase->stints.count;
    Stint sum = {0};
    result_add_curve(result, curve_of(label_format("Speed of %s", result->metric->name).text, "speed",
                                      result->metric->unit));
    for (const Stint *stint = phase->stints.items; stint < end; stint++) {
        sum = (Stint){stint->at_s, sum.work + stint->work, sum.seconds + stint->seconds};
        if (stint + 1 < end && slot_of(stint[1].at_s, burn_s) == slot_of(stint->at_s, burn_s))
            continue;
        list_add(&result->samples, sum.work / sum.seconds);
        result_add_point(result, "speed", NULL, round(100 * sum.at_s) / 100, sum.work / sum.seconds);
        sum = (Stint){0};
    }
}

/* Gives how many points it has. */
static size_t add_series(const BurnRecord *record, size_t offset, const char *name, Result *result) {
    const Gauges *end = record->gauges.items + record->gauges.count;
    double sum = 0, count = 0;
    size_t points = 0;
    for (const Gauges *gauges = record->gauges.items; gauges < end; gauges++) {
        double value = *(const double *)((const char *)gauges + offset);
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
        if (count == 0 || (gauges + 1 < end && slot_of(gauges[1].at_s, record->seconds) ==
                                                   slot_of(gauges->at_s, record->seconds)))
            continue;
        result_add_point(result, name, NULL, round(100 * gauges->at_s) / 100, health_tenths(sum / count));
        sum = count = 0;
        points++;
    }
    return points;
}

void burn_curves_add_gauges(const BurnRecord *record, Result *result) {
    result_add_curve(result, curve_of("Temperature", "temperature", "C"));
    result->curves.count -=
        add_series(record, offsetof(Gauges, temperature_c), "cores", result) +
            add_series(record, offsetof(Gauges, memory_temperature_c), "memory", result) ==
        0;
    result_add_curve(result, curve_of("Clock", "clock", "MHz"));
    result->curves.count -= add_series(record, offsetof(Gauges, clock_mhz), "clock", result) == 0;
    result_add_curve(result, curve_of("Power", "power", "W"));
    result->curves.count -= add_series(record, offsetof(Gauges, power_w), "power", result) == 0;
}
