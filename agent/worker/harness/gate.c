#include "agent/worker/harness/gate.h"

#include "agent/os/process.h"

/* Longer than a scheduler's time slice, so that a sample holds the waits as well as the work. */
#define SHARED_SAMPLE_S 0.025

static void take_order(void) {
    Order order;
    if (!process_read_from_parent(&order, sizeof order) || !order.opens_gate)
        exit(EXIT_SUCCESS);
}

void gate_wait(Gate gate) {
    event_send(&(Event){EVENT_WAITING, .gate = gate});
    take_order();
}

static bool work_at(Gate gate, const Sampler *sampler, size_t burst_length, size_t *launches, Error *error) {
    for (bool has_told = false; !has_told || !process_has_input(); has_told = true) {
        Timing timing;
        if (!sampler->burst(sampler->context, burst_length, &timing, error))
            return false;
        *launches += burst_length;
        if (!has_told)
            event_send(&(Event){EVENT_WAITING, .gate = gate});
    }
    take_order();
    return true;
}

bool gate_collect(Sampler sampler, double window_s, const WarmUp *warm_up, Samples *samples, size_t *launches,
                  Error *error) {
    Profile profile = *sampler.profile;
    profile.least_sampling_s = profile.sampling_budget_s = window_s;
    sampler.profile = &profile;
    sampler.sample_s = SHARED_SAMPLE_S;
    size_t burst_length = timing_burst_length(warm_up->launch_s, sampler.sample_s, sampler.most_launches);
    *launches = 0;
    gate_wait(GATE_SET_UP);
    if (!work_at(GATE_LOADED, &sampler, burst_length, launches, error) ||
        !sampler_collect(&sampler, warm_up, samples, error))
        return false;
    *launches += samples->count * samples->burst_length;
    return work_at(GATE_SAMPLED, &sampler, burst_length, launches, error);
}
