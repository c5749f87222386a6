#include "agent/parent/pass/company.h"

#include <string.h>

#include "agent/parent/pass/selection.h"

bool company_is_same_hardware(const DeviceInfo *a, const DeviceInfo *b) {
    return text_equal(a->uid, b->uid) || (!text_equal(a->platform, b->platform) &&
                                          (*a->pci_address ? text_equal(a->pci_address, b->pci_address)
                                                           : a->type == DEVICE_CPU && b->type == DEVICE_CPU));
}

static bool has_hardware(const Company *company, const DeviceInfo *device) {
    for (size_t i = 0; i < company->members.count; i++)
        if (company_is_same_hardware(&company->members.items[i]->info, device))
            return true;
    return false;
}

Company company_gather(const Pass *pass) {
    const Inventory *inventory = &pass->inventory;
    Company company = {0};
    unsigned types = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        const FoundDevice *device = &inventory->items[i];
        if (selection_has_device(pass->settings, inventory, i) && !has_hardware(&company, &device->info)) {
            list_add(&company.members, device);
            types |= 1U << device->info.type;
        }
    }
    if (company.members.count < 2)
        company.why_none = "there is no other device to work beside it";
    for (const FoundDevice *device = inventory->items; device < inventory->items + inventory->count; device++)
        if (types >> device->info.type & 1 && !has_hardware(&company, &device->info))
            company.why_none = "--device leaves out another device of its kind";
    if (company.why_none)
        list_free(&company.members);
    return company;
}

static void give_up(const Plan *plan, Run *run, Reason reason, const char *message) {
    for (size_t i = 0; i < plan->count; i++) {
        Result result = {.metric = plan->jobs[i].benchmark->metrics};
        result_give_up(&result, reason, message);
        list_add(&run->results, result);
    }
}

/* On the matrix units the value alone is that of short bursts, so a lower one here is no sign of the others.
 */
static void add_share(const Run *run, Result *result) {
    const Result *alone = run_find_value(run, result->metric->name + strlen(TOGETHER_PREFIX));
    if (result->has_value && alone && run->together < 2 && result->metric->area != AREA_MATRIX)
        result_add_fact(result, SHARE_OF_ALONE, round(1000 * result->value / alone->value) / 10);
}

static void join(Run *run, Run *shared) {
    for (size_t i = 0; i < shared->results.count; i++)
        add_share(run, &shared->results.items[i]);
    run_join(run, shared);
}

static size_t place_of(const Company *company, const FoundDevice *device) {
    size_t place = 0;
    while (place < company->members.count && company->members.items[place] != device)
        place++;
    return place;
}

void company_measure(Pass *pass, const Plan *plan, Company *company, const FoundDevice *const *devices,
                     Run *runs, size_t count) {
    size_t size = company->members.count;
    AUTO_FREE Run *shared = array_of(Run, size);
    for (size_t i = 0; i < count; i++)
        if (place_of(company, devices[i]) < size && run_is_out_of_action(&runs[i]))
            company->absent = devices[i];
    if (size > 0 && !company->absent)
        pass_measure_set(pass, plan, company->members.items, shared, size);
    AUTO_FREE char *absence =
        company->absent ? text_format("%s cannot take part now", company->absent->info.uid) : NULL;
    for (size_t i = 0; i < count; i++) {
        size_t place = place_of(company, devices[i]);
        if (place < size && absence)
            give_up(plan, &runs[i], REASON_NO_OVERLAP, absence);
        else if (place < size)
            join(&runs[i], &shared[place]);
        else if (plan->names_metrics)
            give_up(plan, &runs[i], REASON_NOT_OFFERED,
                    company->why_none ? company->why_none : "the device takes part under its other driver");
    }
    for (size_t i = 0; i < size; i++) {
        run_warn_of_failures(&shared[i]);
        run_free(&shared[i]);
    }
}
