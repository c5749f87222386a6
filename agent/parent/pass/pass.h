/* One turn at the machine: takes its lock, lists the devices, and makes runs of them. */
#pragma once

#include "agent/parent/supervisor/measuring.h"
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

/* Measures a set of the inventory's devices at the same time, and fills a run for each, which the caller
 * frees. `trigger` says what started it. */
void pass_measure(const Pass *pass, const Plan *plan, const char *trigger, const FoundDevice *const *devices,
                  Run *runs, size_t count);
