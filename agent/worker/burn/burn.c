#include "agent/worker/burn/burn.h"

#include "agent/os/process.h"
#include "agent/worker/burn/load.h"
#include "agent/worker/harness/progress.h"

static const Load *const LOADS[PHASE_COUNT] = {&MATRIX_LOAD, &VECTOR_LOAD, &MEMORY_LOAD, &TRANSFER_LOAD,
                                               &STEPS_LOAD};

static bool set_up(Harness *harness, const BurnOrder *order, Result *result, Error *error) {
    const Load *load = LOADS[order->phase];
    progress_stage(STAGE_SETTING_UP);
    if (!harness_prepare(harness, error))
        return false;
    Harness brief = *harness;
    brief.profile = profile_scaled(&harness->profile, EFFORT_BRIEF);
    return !load->set_up || load->set_up(&brief, order, result, error);
}

static bool run(const Harness *harness, const BurnOrder *order, Error *error) {
    const Load *load = LOADS[order->phase];
    bool ok = true;
    progress_stage(STAGE_BURNING);
    if (order->action == BURN_RUN)
        do
            ok = load->work(harness, error);
        while (ok && !process_has_input());
    return ok && (!load->leave || load->leave(harness, error));
}

void burn_obey(Harness *harness, const BurnOrder *order, const Error *why_no_rig) {
    static const Metric RATE = {.unit = "GFLOP/s"};
    Result result = {.metric = &RATE};
    Error error = *why_no_rig;
    if (order->action == BURN_REST)
        return;
    load_enter(order->phase);
    bool ok = harness->rig && (order->action == BURN_SET_UP ? set_up(harness, order, &result, &error)
                                                            : run(harness, order, &error));
    load_flush();
    if (!ok)
        result_fail(&result, &error);
    if (result.has_value || result.reason)
        event_send(&(Event){EVENT_RESULT, .result = result});
    result_free(&result);
}
