/* One device's way through a burn: its worker, its watch and its record. A crash, a hang or a lost card ends
 * this device's burn, and no other's. */
#pragma once

#include "agent/parent/run/burn_record.h"
#include "agent/parent/run/burn_schedule.h"
#include "agent/parent/supervisor/inventory.h"
#include "agent/parent/supervisor/watch.h"

/* What all devices of a burn share. */
typedef struct {
    const Supervisor *supervisor;
    const Plan *plan;
    Segments segments;
    double start_s; /* on clock_seconds(); 0 while any device is being set up */
} Burn;

/* Starts with its first three fields. */
typedef struct {
    const Burn *burn;
    const FoundDevice *device;
    Watch *watch;
    BurnRecord record;
    enum {
        BURNER_SETTING_UP,
        BURNER_WAITING, /* for the others */
        BURNER_BURNING,
        BURNER_RESTING,
        BURNER_FINISHING,
        BURNER_DONE,
    } state;
    Child *worker;
    unsigned open_orders; /* that the worker has not yet answered by being ready */
    bool is_at_gate, is_trying;
    size_t set_ups;   /* of the phases, those that have been ordered or passed over */
    size_t segments;  /* likewise */
    Phase phase;      /* that the worker is in */
    size_t readings;  /* of the watch's, those that have been heeded */
    size_t idle_from; /* the watch's readings when the worker was last ready */
    double since_s;   /* into the burn, when the phase, the rest or the finish began */
    double heard_s;   /* likewise, the worker's last sign of life */
    Stint latest;
} Burner;

/* After each turn of the loop. */
void burner_tend(Burner *burner);
