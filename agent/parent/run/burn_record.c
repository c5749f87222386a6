#include "agent/parent/run/burn_record.h"

#define MOST_MISMATCHES 16

void burn_record_add_effort(BurnRecord *record, double at_s, const Effort *effort) {
    PhaseRecord *phase = &record->phases[effort->phase];
    if (effort->work > 0 && effort->seconds > 0)
        list_add(&phase->stints, ((Stint){at_s, effort->work, effort->seconds}));
    phase->steps += effort->steps;
    record->tested_bytes = max_u64(record->tested_bytes, effort->tested_bytes);
}

void burn_record_add_mismatch(BurnRecord *record, const Mismatch *mismatch) {
    PhaseRecord *phase = &record->phases[mismatch->phase];
    phase->errors += mismatch->count;
    if (phase->mismatches.count < MOST_MISMATCHES)
        list_add(&phase->mismatches, *mismatch);
}

void burn_record_add_reading(BurnRecord *record, double at_s, Phase settled_in, const Reading *reading) {
    const double *of = reading->of;
    list_add(&record->gauges,
             ((Gauges){at_s, of[TEMPERATURE_C], of[MEMORY_TEMPERATURE_C], of[CLOCK_MHZ], of[POWER_W]}));
    if (settled_in < PHASE_COUNT && !isnan(of[POWER_W]))
        list_add(&record->phases[settled_in].power_w, of[POWER_W]);
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++)
        record->throttled[throttle] += reading->active_throttles >> throttle & 1;
}

void burn_record_free(BurnRecord *record) {
    for (PhaseRecord *phase = record->phases; phase < record->phases + PHASE_COUNT; phase++) {
        list_free(&phase->stints);
        list_free(&phase->mismatches);
        list_free(&phase->power_w);
        result_free(&phase->setback);
        result_free(&phase->trial);
    }
    list_free(&record->gauges);
}
