#include <stdio.h>
#include <stdlib.h>

#include "agent/parent/commands/commands.h"
#include "agent/parent/pass/pass.h"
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

static void hand_over(const Pass *pass, size_t index, const Run *run, Uplink *uplink) {
    AUTO_FREE char *body = run_serialise(run);
    if (pass->is_reported)
        uplink_keep(uplink, body);
    if (settings_is_on(pass->settings, "json"))
        puts(body);
    else
        table_print_run(index, run);
    fflush(stdout);
}

/* Gives how many results were not measured. */
static size_t run_set(const Pass *pass, const Plan *plan, const FoundDevice **devices, size_t count,
                      Uplink *uplink) {
    AUTO_FREE Run *runs = array_of(Run, count);
    size_t unmeasured = 0;
    pass_measure(pass, plan, "command", devices, runs, count);
    for (size_t i = 0; i < count; i++) {
        hand_over(pass, (size_t)(devices[i] - pass->inventory.items), &runs[i], uplink);
        unmeasured += run_count_unmeasured(&runs[i]);
        run_free(&runs[i]);
    }
    return unmeasured;
}

static bool run_devices(Pass *pass, const Plan *plan, Uplink *uplink, Error *error) {
    if (!pass_begin(pass, DEFAULT_WAIT_S, error) ||
        !selection_check_devices(pass->settings, &pass->inventory, error))
        return false;
    LIST_OF(const FoundDevice *) chosen = {0};
    for (size_t i = 0; i < pass->inventory.count; i++)
        if (selection_has_device(pass->settings, &pass->inventory, i))
            list_add(&chosen, &pass->inventory.items[i]);
    size_t unmeasured = 0, at_once = plan->is_together ? chosen.count : 1;
    for (size_t i = 0; i < chosen.count; i += at_once)
        unmeasured += run_set(pass, plan, chosen.items + i, at_once, uplink);
    free(chosen.items);
    if (unmeasured > 0)
        return fail(error, "%zu of the results failed, timed out or had to be skipped", unmeasured);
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
