#include "agent/parent/pass/commands.h"

#include "agent/parent/pass/company.h"
#include "agent/parent/pass/selection.h"
#include "common/documents/document.h"

typedef LIST_OF(const FoundDevice *) Members;

typedef struct {
    Pass *pass;
    const RunListener *listener;
    const FoundDevice *const *devices;
    Run *runs;
    size_t count;
} Round;

/* NULL if the device is not due. */
static Run *run_of(const Round *round, const FoundDevice *device) {
    for (size_t i = 0; i < round->count; i++)
        if (round->devices[i] == device)
            return &round->runs[i];
    return NULL;
}

/* For the host, a card that two drivers list counts once. */
static Members gather(const Pass *pass, const Tool *tool) {
    const Inventory *inventory = &pass->inventory;
    Members members = {0};
    for (size_t i = 0; i < inventory->count; i++) {
        bool is_meant = selection_has_device(pass->settings, inventory, i) &&
                        (!tool->devices || selection_matches(tool->devices, inventory, i));
        for (size_t other = 0; tool->is_for_host && other < members.count; other++)
            is_meant &= !company_is_same_hardware(&members.items[other]->info, &inventory->items[i].info);
        if (is_meant)
            list_add(&members, &inventory->items[i]);
    }
    members.count = members.count < (size_t)tool->least_devices ? 0 : members.count;
    return members;
}

static bool is_member(const Members *members, const FoundDevice *device) {
    for (size_t i = 0; i < members->count; i++)
        if (members->items[i] == device)
            return true;
    return false;
}

static const FoundDevice *find_absent(const Round *round, const FoundDevice *const *members, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (members[i]->fault ||
            (run_of(round, members[i]) && run_is_out_of_action(run_of(round, members[i]))) ||
            !runs_may_begin(round->listener, (Subject){.device = members[i]}))
            return members[i];
    return NULL;
}

/* A run that has nothing else is put off with its command, and so is tried again. */
static void join(const Job *job, Run *run, Run *part) {
    bool has_value = false;
    for (size_t i = 0; i < run->results.count; i++)
        has_value |=
            run->results.items[i].has_value || result_status(&run->results.items[i]) >= STATUS_FAILED;
    if (part->was_put_off && !has_value && result_status(&part->results.items[0]) < STATUS_FAILED) {
        text_replace(&run->disturbance, part->disturbance);
        run->was_put_off = true;
    }
    if (!run->sensor_fault)
        text_replace(&run->sensor_fault, part->sensor_fault);
    health_add_faults(&part->health, run->device.type, &run->health);
    if (run->results.count + part->results.count + PLAN_MOST_JOBS > DOCUMENT_MOST_RESULTS)
        tool_job_give_up(job->tool, run, REASON_ERROR,
                         "the run would have too many metrics; make the manifest give fewer");
    else
        run_join(run, part);
}

static void run_once(const Round *round, const Plan *plan, const FoundDevice *const *members, size_t count) {
    bool is_due = false;
    for (size_t i = 0; i < count; i++)
        is_due |= run_of(round, members[i]) != NULL;
    if (!is_due)
        return;
    const FoundDevice *absent = find_absent(round, members, count);
    AUTO_FREE char *absence = absent ? text_format("%s cannot take part now", absent->info.uid) : NULL;
    AUTO_FREE Run *parts = array_of(Run, count);
    if (!absent)
        pass_measure_set(round->pass, plan, members, parts, count);
    for (size_t i = 0; i < count; i++) {
        Run *run = run_of(round, members[i]);
        AUTO_FREE char *put_off =
            run && run->was_put_off ? text_format("put off: %s", run->disturbance) : NULL;
        if (put_off)
            tool_job_give_up(plan->jobs->tool, run, REASON_BUSY, put_off);
        else if (run && absent)
            tool_job_give_up(plan->jobs->tool, run, members[i]->fault ? REASON_DRIVER : REASON_NO_OVERLAP,
                             members[i]->fault ? members[i]->fault : absence);
        else if (run)
            join(plan->jobs, run, &parts[i]);
        else
            run_warn_of_failures(&parts[i]);
        run_free(&parts[i]);
    }
}

void commands_run(Pass *pass, const Plan *plan, const RunListener *listener,
                  const FoundDevice *const *devices, Run *runs, size_t count) {
    const Round round = {pass, listener, devices, runs, count};
    for (Job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
        const Tool *tool = job->tool->tool;
        AUTO_FREE Members members = gather(pass, tool);
        size_t at_once = tool->is_for_host ? members.count : 1;
        Plan one = *plan;
        one.jobs = job;
        one.count = 1;
        for (size_t first = 0; first < members.count; first += at_once)
            run_once(&round, &one, members.items + first, at_once);
        for (size_t i = 0; i < count; i++)
            if (!is_member(&members, devices[i]) && (plan->names_metrics || runs[i].results.count == 0))
                tool_job_give_up(job->tool, &runs[i], REASON_NOT_OFFERED,
                                 "the manifest's 'devices' or 'least-devices' leaves it out");
    }
}
