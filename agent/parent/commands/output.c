#include "agent/parent/commands/output.h"

#include "agent/parent/run/table.h"
#include "agent/parent/state/journal.h"
#include "agent/parent/upload/check_in.h"

bool output_prepare(const Plan *plan, Uplink *uplink, Pass *pass, Error *error) {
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
    if (pass->is_reported && plan->count > 0)
        journal_notice(uplink->folder, "benchmark", NULL, plan->broken_manifest);
    return true;
}

void output_add(const Pass *pass, Uplink *uplink, const FoundDevice *device, const Run *run) {
    AUTO_FREE char *body = run_serialise(run);
    if (pass->is_reported)
        uplink_keep(uplink, body);
    if (settings_is_on(pass->settings, "json"))
        puts(body);
    else
        table_print_run((size_t)(device - pass->inventory.items), run,
                        run->is_burn || settings_is_on(pass->settings, "verbose"));
    fflush(stdout);
}

bool output_finish(const Pass *pass, Uplink *uplink, Error *error) {
    Error problem;
    if (pass->is_reported && uplink->endpoint.server && !check_in_after_flush(uplink, &problem))
        journal_error(uplink->folder, problem.message);
    return uplink->unspooled.count == 0 ||
           fail(error, "not every run could be spooled or sent; those are only in this output");
}
