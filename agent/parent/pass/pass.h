/* One turn at the machine: takes its lock, lists the devices, and makes runs of them. */
#pragma once

#include "agent/parent/supervisor/supervisor.h"
#include "common/cli/settings.h"

/* Starts with its first four fields. */
typedef struct {
    const Settings *settings;
    const char *state_folder; /* may be NULL */
    Courtesy courtesy;        /* --force overrides it */
    bool is_reported;         /* the fleet hears of it: devices are remembered, and troubles become notices */
    Supervisor supervisor;
    Inventory inventory;
    bool is_listed; /* the drivers have been asked, whatever they said */
    int lock;
} Pass;

/* Checks the options, and starts nothing. */
bool pass_read_options(const Settings *settings, Supervisor *supervisor, Error *error);

/* Waits for the machine for `wait_s`, unless --wait says otherwise; after that it fails with
 * ERROR_UNAVAILABLE. It also fails if there is no device. The caller ends the pass either way. */
bool pass_begin(Pass *pass, long long wait_s, Error *error);
void pass_end(Pass *pass);

/* The run document of one device of the inventory, which the caller owns. `trigger` says what started it. */
json_t *pass_measure(const Pass *pass, size_t index, const Plan *plan, const char *trigger);

/* Why others kept the run from being a clean one; NULL if they did not. */
const char *run_disturbance(const json_t *run);

/* The results that are neither measured nor unsupported. */
size_t run_count_unmeasured(const json_t *run);
