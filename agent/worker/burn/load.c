#include "agent/worker/burn/load.h"

#include "agent/shared/events.h"
#include "common/os/clock.h"

#define PERIOD_S 0.05

static Effort unsent;
static double sent_at_s;

void load_flush(void) {
    event_send(&(Event){EVENT_EFFORT, .effort = unsent});
    unsent = (Effort){.phase = unsent.phase};
    sent_at_s = clock_seconds();
}

void load_enter(Phase phase) {
    unsent = (Effort){.phase = phase};
    load_flush();
}

void load_add_effort(Effort effort) {
    unsent.work += effort.work;
    unsent.seconds += effort.seconds;
    unsent.steps += effort.steps;
    unsent.tested_bytes = max_u64(unsent.tested_bytes, effort.tested_bytes);
    if (clock_seconds() >= sent_at_s + PERIOD_S)
        load_flush();
}

void load_report(Mismatch mismatch) {
    mismatch.phase = unsent.phase;
    event_send(&(Event){EVENT_MISMATCH, .mismatch = mismatch});
}
