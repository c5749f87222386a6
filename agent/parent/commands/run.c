#include <stdio.h>
#include <stdlib.h>

#include "agent/parent/commands/commands.h"
#include "agent/parent/pass/runs.h"
#include "agent/parent/pass/selection.h"
#include "agent/parent/run/planning.h"
#include "agent/parent/run/table.h"
#include "agent/parent/state/journal.h"
#include "agent/parent/upload/check_in.h"
#include "common/os/log.h"

#define DEFAULT_WAIT_S 900

/* Comes before measuring, so that a bad key does not waste a run. */
static bool prepare_upload(const Plan *plan, Uplink *uplink, Pass *pass, Error *error) {
    const char *chosen = settings_get(pass->settings, "server");
    if (settings_is_on(pass->settings, "no-upload"))
        return true;
    if (!uplink_load(uplink, error))
        return false;
    if (!uplink->enrolment.host && chosen)
        log_warning("not uploading to %s: run 'clfleet-agent enroll' first", chosen);
    else if (uplink->enrolment.host && !plan_compares(plan))
        log_warning("not uploading: with %s the values do not compare with the fleet's",
                    plan->buffer_mib    ? "--buffer-mib"
                    : plan->is_together ? "--together"
                                        : "the smoke profile");
    pass->is_reported = uplink->enrolment.host && plan_compares(plan);
    if (pass->is_reported)
        journal_notice(uplink->folder, "benchmark", NULL, plan->broken_manifest);
    return true;
}

typedef struct {
    const Pass *pass;
    Uplink *uplink;
    size_t unmeasured; /* results */
} Output;

static void hand_over(void *context, const FoundDevice *device, const Run *run) {
    Output *output = context;
    const Pass *pass = output->pass;
    AUTO_FREE char *body = run_serialise(run);
    if (pass->is_reported)
        uplink_keep(output->uplink, body);
    if (settings_is_on(pass->settings, "json"))
        puts(body);
    else
        table_print_run((size_t)(device - pass->inventory.items), run,
                        settings_is_on(pass->settings, "verbose"));
    fflush(stdout);
    output->unmeasured += run_count_unmeasured(run);
}

static bool run_devices(Pass *pass, const Plan *plan, Uplink *uplink, Error *error) {
    if (!pass_begin(pass, DEFAULT_WAIT_S, error) ||
        !selection_check_devices(pass->settings, &pass->inventory, error))
        return false;
    AUTO_FREE Subjects subjects = runs_choose(pass, "command");
    Output output = {pass, uplink, 0};
    runs_make(pass, plan, &subjects, (RunListener){NULL, hand_over, &output});
    if (output.unmeasured > 0)
        return fail(error, "%zu of the results failed, timed out or had to be skipped", output.unmeasured);
    if (plan->broken_manifest)
        return fail(error, "not every custom benchmark could be read");
    return pass->inventory.broken.count == 0 || fail(error, "a driver failed, so devices may be missing");
}

static bool measure_and_upload(Pass *pass, const Plan *plan, Uplink *uplink, Error *error) {
    bool ok = run_devices(pass, plan, uplink, error);
    pass_end(pass);
    /* Last, so that a server on this machine does not disturb a measurement; and also without a run, since a
     * broken driver is news too. */
    Error problem;
    if (pass->is_reported && uplink->endpoint.server && !check_in_after_flush(uplink, &problem))
        journal_error(uplink->folder, problem.message);
    return uplink->unspooled.count == 0
               ? ok
               : fail(error, "not every run could be spooled or sent; those are only in this output");
}

bool command_run(const Settings *settings, Error *error) {
    AUTO_FREE char *folder = state_folder(settings, error);
    /* Measuring works without one. But a folder that is there may hold an enrolment, whose runs must not stay
     * unsent. */
    if (!folder && error->kind != ERROR_INVALID)
        return false;
    Pass pass = {settings, folder, .courtesy = COURTESY_ASKED};
    AUTO(Uplink) uplink = {settings, .folder = folder};
    AUTO(Plan) plan = {0};
    return planning_read(settings, &plan, error) && prepare_upload(&plan, &uplink, &pass, error) &&
           measure_and_upload(&pass, &plan, &uplink, error);
}
