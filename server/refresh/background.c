#include "server/refresh/background.h"

#include <math.h>

#include "common/os/clock.h"
#include "server/refresh/pass.h"

#define POLL_S 0.5

/* In a rush a pass is out of date before it ends, and takes a core from the agents that wait. So it is put
 * off, though never for long: even a rush that does not end leaves analysis a tenth of the time. */
#define RUSH_WRITES_A_POLL 25
#define LEAST_DELAY_S 30
#define DELAY_IN_PASSES 9

static bool take_turn(void *context, Error *error) {
    Background *background = context;
    uint64_t writes = gate_count(background->writers).admitted;
    bool is_rush = writes - background->writes_seen > RUSH_WRITES_A_POLL;
    double start_s = clock_seconds();
    background->writes_seen = writes;
    if (is_rush &&
        start_s < background->calm_at_s + fmax(LEAST_DELAY_S, DELAY_IN_PASSES * background->pass_took_s))
        return true;
    bool ok = pass_run(background->store, PASS_IF_DUE, error);
    background->writes_seen = gate_count(background->writers).admitted;
    background->calm_at_s = clock_seconds();
    background->pass_took_s = background->calm_at_s - start_s;
    return ok;
}

Task background_task(Background *background) {
    background->calm_at_s = clock_seconds();
    return (Task){"analysis", POLL_S, take_turn, background};
}
