/* Makes a run of each device that is due: one device after another, or side by side where they cannot disturb
 * each other, then with all of the host's devices at work, and at last the commands. */
#pragma once

#include "agent/parent/pass/pass.h"

typedef struct {
    const FoundDevice *device; /* of the pass's inventory */
    const char *trigger;       /* what starts its run */
} Subject;

typedef LIST_OF(Subject) Subjects;

typedef struct {
    /* Optional. A subject that is refused gets no run. Without a trigger, the device is only to work beside
     * the others. */
    bool (*may_begin)(void *context, Subject subject);
    void (*on_run)(void *context, const FoundDevice *device, const Run *run);
    void *context;
} RunListener;

bool runs_may_begin(const RunListener *listener, Subject subject);

/* The devices that --device chooses. The caller frees the items. */
Subjects runs_choose(const Pass *pass, const char *trigger);

/* Keeps a device that two drivers list only under the first. A burn takes all of it. */
void runs_drop_doubles(Subjects *subjects);

void runs_make(Pass *pass, const Plan *plan, const Subjects *subjects, RunListener listener);
