/* One turn at the machine: takes its lock, lists the devices, and measures sets of them. runs.h chooses
 * the sets. */
#pragma once

#include "agent/os/lock.h"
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
    bool is_listed;     /* the drivers have been asked, whatever they said */
    double most_wait_s; /* whatever --wait says; 0 for no such limit */
    MachineLock lock;
} Pass;

/* Checks the options, and starts nothing. */
bool pass_read_options(const Settings *settings, Supervisor *supervisor, Error *error);

/* Waits for the machine for `wait_s`, unless --wait says otherwise; after that it fails with
 * ERROR_UNAVAILABLE. It also fails if there is no device. The caller ends the pass either way. */
bool pass_begin(Pass *pass, long long wait_s, Error *error);
void pass_end(Pass *pass);

/* Measures a set of the inventory's devices, as measure_devices does, and fills a run for each. */
void pass_measure_set(Pass *pass, const Plan *plan, const FoundDevice *const *devices, Run *runs,
                      size_t count);

/* Only reads their sensors, into each run's `at_rest`. It needs no lock, and no pass that has begun. */
void pass_sense_set(const Pass *pass, const FoundDevice *const *devices, Run *runs, size_t count);

/* Tells the log and the journal of a finished run. */
void pass_note_run(const Pass *pass, const FoundDevice *device, const Run *run);
