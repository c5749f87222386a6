#include "agent/parent/commands/commands.h"
#include "agent/parent/commands/output.h"
#include "agent/parent/pass/runs.h"
#include "agent/parent/pass/selection.h"
#include "agent/parent/run/planning.h"

typedef struct {
    const Pass *pass;
    Uplink *uplink;
    size_t unmeasured; /* results */
} Output;

static void hand_over(void *context, const FoundDevice *device, const Run *run) {
    Output *output = context;
    output_add(output->pass, output->uplink, device, run);
    output->unmeasured += run_count_unmeasured(run);
}

static bool run_devices(Pass *pass, const Plan *plan, Uplink *uplink, Error *error) {
    if (!pass_begin(pass, OUTPUT_USUAL_WAIT_S, error) ||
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
    return output_finish(pass, uplink, error) && ok;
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
    return planning_read(settings, &plan, error) && output_prepare(&plan, &uplink, &pass, error) &&
           measure_and_upload(&pass, &plan, &uplink, error);
}
