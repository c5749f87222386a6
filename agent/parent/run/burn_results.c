/* Turns the record of a burn into the burn.* results. */
#include "agent/parent/run/burn_curves.h"
#include "agent/parent/run/faults.h"
#include "agent/parent/run/health.h"
#include "agent/parent/run/limits.h"
#include "common/text.h"

#define DROOP_WINDOW_S 60
#define LEAST_STINTS_IN_WINDOW 3
/* A burn looks for what a short run misses, so it heeds a throttle that a run would pass over. */
#define THROTTLED_SHARE 0.01
#define LEAST_THROTTLED_READINGS 5
#define LEAST_TESTED_PERCENT 80

enum {
    DROOP = PHASE_COUNT,
    ERRORS,
    PASSED
};

const Metric BURN_METRICS[] = {
    {BURN_PREFIX "matrix", 1, AREA_MATRIX, "GFLOP/s", HIGHER_IS_BETTER,
     "Products of 16-bit floats on the matrix units, sustained."},
    {BURN_PREFIX "vector", 1, AREA_COMPUTE, "GFLOP/s", HIGHER_IS_BETTER,
     "Multiply-adds on 32-bit floats that stream from memory, sustained."},
    {BURN_PREFIX "memory", 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER,
     "Checking and rewriting patterns in nearly all of the memory; bytes read plus written."},
    {BURN_PREFIX "transfer", 1, AREA_LINK, "GB/s", HIGHER_IS_BETTER,
     "Checked copies to the host and back, sustained; the bytes of both ways."},
    {BURN_PREFIX "steps", 1, AREA_OTHER, "steps", HIGHER_IS_BETTER, "Sharp steps from idle to full load."},
    {BURN_DROOP, 1, AREA_OTHER, "%", LOWER_IS_BETTER,
     "The speed that arithmetic lost from the burn's first minute to its last."},
    {BURN_PREFIX "errors", 1, AREA_OTHER, "errors", LOWER_IS_BETTER,
     "Wrong words and work-items in all phases."},
    {BURN_PASSED, 1, AREA_OTHER, "s", HIGHER_IS_BETTER,
     "The length of a whole burn that the device passed without a wrong result, a droop or overheating."},
};

static double mean_of(const Numbers *values) {
    double sum = 0;
    for (size_t i = 0; i < values->count; i++)
        sum += values->items[i];
    return values->count ? sum / (double)values->count : NAN;
}

static void explain_power(const PhaseRecord *phase, const Run *run, Result *result) {
    double power_w = mean_of(&phase->power_w), share = 100 * power_w / run->health.of[POWER_LIMIT_W];
    if (!isnan(power_w))
        result_add_fact(result, "power_w", health_tenths(power_w));
    if (!isnan(share)) {
        result_add_fact(result, "share_of_power_limit_percent", health_tenths(share));
        result_add_note(result, "It drew %.0f W on average, %.1f%% of its power limit.", power_w, share);
    }
}

static void explain_memory(const BurnRecord *record, const Run *run, Result *result) {
    uint64_t whole = min_u64(record->free_bytes ? record->free_bytes : UINT64_MAX, run->device.memory_bytes);
    double share = 100 * (double)record->tested_bytes / (double)whole;
    if (record->tested_bytes == 0)
        return;
    result_add_fact(result, "tested_bytes", (double)record->tested_bytes);
    result_add_fact(result, "tested_percent", health_tenths(share));
    (share < LEAST_TESTED_PERCENT ? result_add_warning : result_add_note)(
        result, "It tested %s, %.1f%% of the %smemory.", label_bytes(record->tested_bytes).text, share,
        record->free_bytes ? "free " : "");
}

static void give_up_unfinished(const BurnRecord *record, const Run *run, Result *result) {
    if (run->was_put_off)
        result_give_up(result, REASON_BUSY, run->disturbance);
    else
        result_give_up(result, REASON_INCOMPLETE,
                       record->why_unfinished ? record->why_unfinished : "the burn ended before that");
}

/* A phase that failed keeps its curve, which shows what led up to that. */
static Result phase_result(const BurnRecord *record, Phase which, const Run *run) {
    const PhaseRecord *phase = &record->phases[which];
    Result result = {.metric = &BURN_METRICS[which]};
    if (phase->errors > 0) {
        AUTO_FREE char *first = mismatch_describe(phase->mismatches.items),
                       *message =
                           text_format("wrong result: %s; %ju in all", first, (uintmax_t)phase->errors);
        result_give_up(&result, REASON_WRONG_RESULT, message);
        result_add_fact(&result, "errors", (double)phase->errors);
    } else if (phase->setback.reason) {
        result_give_up(&result, phase->setback.reason, phase->setback.message);
    } else if (record->rested_s > 0) {
        result_give_up(&result, REASON_HOT,
                       "the device had to rest to cool down, so its speed was not sustained");
    } else if (phase->stints.count == 0) {
        give_up_unfinished(record, run, &result);
    }
    for (size_t i = 0; i < phase->mismatches.count; i++)
        list_add(&result.mismatches, phase->mismatches.items[i]);
    if (phase->stints.count > 0 && which != PHASE_STEPS) {
        burn_curves_add_speed(phase, record->seconds, &result);
        result.summary = stats_summarise(result.samples.items, result.samples.count);
    }
    if (!result.reason)
        result_set_value(&result, which == PHASE_STEPS ? (double)phase->steps : result.summary.median);
    result.instruction = phase->trial.instruction;
    result.fallbacks = phase->trial.fallbacks;
    result.company = which == PHASE_TRANSFER && run->side_by_side > 1 ? (unsigned)run->side_by_side : 0;
    explain_power(phase, run, &result);
    if (which == PHASE_MEMORY)
        explain_memory(record, run, &result);
    return result;
}

/* The median speed over a window at one end of the phase; NAN if it has too few stints. */
static double speed_at_end(const PhaseRecord *phase, bool is_first, double window_s) {
    AUTO_FREE Numbers speeds = {0};
    for (size_t i = 0, count = phase->stints.count; i < count / 2 && window_s > 0; i++) {
        const Stint *stint = &phase->stints.items[is_first ? i : count - 1 - i];
        list_add(&speeds, stint->work / stint->seconds);
        window_s -= stint->seconds;
    }
    return speeds.count >= LEAST_STINTS_IN_WINDOW ? stats_median(speeds.items, speeds.count) : NAN;
}

static Result droop_result(const BurnRecord *record) {
    Phase which = record->phases[PHASE_MATRIX].stints.count ? PHASE_MATRIX : PHASE_VECTOR;
    const PhaseRecord *phase = &record->phases[which];
    double first = speed_at_end(phase, true, DROOP_WINDOW_S),
           last = speed_at_end(phase, false, DROOP_WINDOW_S);
    Result result = {.metric = &BURN_METRICS[DROOP]};
    if (record->rested_s > 0 || isnan(first)) {
        result_give_up(&result, record->rested_s > 0 ? REASON_HOT : REASON_INCOMPLETE,
                       "there was too little unbroken arithmetic to tell");
        return result;
    }
    result_set_value(&result, fmax(0, round(1000 * (1 - last / first)) / 10));
    result_add_fact(&result, "first_gflop_s", first);
    result_add_fact(&result, "last_gflop_s", last);
    result_add_note(&result, "The %s phase began at %s GFLOP/s and ended at %s.", PHASE_NAMES[which],
                    label_number(first).text, label_number(last).text);
    return result;
}

/* Only what needs a burn to show. The server has findings of their own for a narrow link and the like. */
static void fail_for_health(const Run *run, const Result *droop, Result *passed) {
    AUTO_FREE Faults faults = faults_of_health(&run->health);
    for (size_t i = 0; i < faults.count && !passed->reason; i++)
        if (faults.items[i].is_of_load)
            result_give_up(passed, REASON_HEALTH, label_format("it %s", faults.items[i].text.text).text);
    if (!passed->reason && run->device.type != DEVICE_CPU && droop->value >= DROOP_CRITICAL_PERCENT) {
        AUTO_FREE char *message =
            text_format("its speed drooped by %.1f%%. %s", droop->value, droop->notes.items->text);
        result_give_up(passed, REASON_HEALTH, message);
    }
}

/* `run` has the phases' results. */
static Result passed_result(const BurnRecord *record, const BurnPlan *plan, const Run *run,
                            const Result *droop) {
    const Result *worst = NULL;
    Result result = {.metric = &BURN_METRICS[PASSED]};
    for (const Result *other = run->results.items; other < run->results.items + run->results.count; other++)
        if (result_status(other) > (worst ? result_status(worst) : STATUS_UNSUPPORTED))
            worst = other;
    if (worst && result_status(worst) >= STATUS_FAILED)
        result_give_up(&result, worst->reason, worst->message);
    fail_for_health(run, droop, &result);
    if (!result.reason && !record->has_finished && (record->why_unfinished || run->was_put_off || !worst))
        give_up_unfinished(record, run, &result);
    else if (!result.reason && worst)
        result_give_up(&result, worst->reason, worst->message);
    else if (!result.reason && plan->phases != BURN_ALL_PHASES)
        result_give_up(&result, REASON_NOT_OFFERED, "--only left some phases out");
    else if (!result.reason)
        result_set_value(&result, plan->seconds);
    result_add_fact(&result, "burnt_s", health_tenths(record->seconds));
    if (record->rested_s > 0)
        result_add_fact(&result, "rested_s", health_tenths(record->rested_s));
    burn_curves_add_gauges(record, &result);
    return result;
}

static void add_throttles(const BurnRecord *record, Reading *health) {
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++)
        if ((double)record->throttled[throttle] >=
            fmax(LEAST_THROTTLED_READINGS, THROTTLED_SHARE * (double)record->gauges.count))
            reading_add_throttle(health, throttle, true);
}

/* The watch keeps only some readings of a long burn, and none while the device rests. */
static void add_peaks(const BurnRecord *record, Run *run) {
    double *of = run->health.of;
    for (const Gauges *gauges = record->gauges.items; gauges < record->gauges.items + record->gauges.count;
         gauges++) {
        of[TEMPERATURE_C] = fmax(of[TEMPERATURE_C], gauges->temperature_c);
        of[MEMORY_TEMPERATURE_C] = fmax(of[MEMORY_TEMPERATURE_C], gauges->memory_temperature_c);
    }
    health_add_margins(run->device.type, &run->health);
}

/* Analysis leaves a disturbed run out. That suits a burn that was cut short, whose speeds do not compare and
 * which must not clear an earlier failure. But a failure of its own must count, and then only it does. */
static void settle_disturbance(const BurnRecord *record, const Result *passed, Run *run) {
    bool is_in_doubt = run->disturbance || !record->has_finished;
    if (is_in_doubt && result_status(passed) < STATUS_FAILED && !run->disturbance)
        run->disturbance = text_copy(passed->message);
    if (!is_in_doubt || result_status(passed) < STATUS_FAILED)
        return;
    text_replace(&run->disturbance, NULL);
    run->was_put_off = false;
    for (Result *result = run->results.items; result < run->results.items + run->results.count; result++) {
        if (!result->has_value)
            continue;
        result_add_fact(result, "so_far", result->value);
        result->has_value = false;
        result->reason = REASON_INCOMPLETE;
        text_store(result->message, "the burn was cut short or disturbed");
    }
}

void burn_record_conclude(BurnRecord *record, const BurnPlan *plan, Run *run) {
    Result errors = {.metric = &BURN_METRICS[ERRORS]};
    double count = 0;
    add_throttles(record, &run->health);
    add_peaks(record, run);
    for (Phase which = 0; which < PHASE_COUNT; which++) {
        const PhaseRecord *phase = &record->phases[which];
        count += (double)phase->errors + (phase->setback.reason == REASON_WRONG_RESULT);
        if (plan->phases >> which & 1 || phase->stints.count || phase->errors ||
            result_status(&phase->setback) > STATUS_UNSUPPORTED)
            list_add(&run->results, phase_result(record, which, run));
    }
    limits_add_burn_shares(&record->phases[PHASE_MATRIX].trial, run);
    Result droop = droop_result(record), passed = passed_result(record, plan, run, &droop);
    list_add(&run->results, droop);
    settle_disturbance(record, &passed, run);
    if (record->seconds > 0 || count > 0)
        result_set_value(&errors, count);
    else
        give_up_unfinished(record, run, &errors);
    list_add(&run->results, errors);
    list_add(&run->results, passed);
    burn_record_free(record);
}
