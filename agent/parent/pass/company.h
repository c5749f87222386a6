/* The together.* metrics: which devices must work for them, and how their results join each device's run. */
#pragma once

#include "agent/parent/pass/pass.h"

/* The caller frees the members' items. */
typedef struct {
    LIST_OF(const FoundDevice *) members; /* none, or at least two */
    const char *why_none;
    const FoundDevice *absent; /* a member that is known not to take part; may be NULL */
} Company;

/* All the chosen devices, each under one driver. A value beside only some of a host's GPUs would mean
 * something else, so then there is no company. */
Company company_gather(const Pass *pass);

/* Measures the plan, whose jobs all need company, and adds to the runs that `devices` have just had. */
void company_measure(Pass *pass, const Plan *plan, Company *company, const FoundDevice *const *devices,
                     Run *runs, size_t count);

/* Whether the two are one device under two drivers. */
bool company_is_same_hardware(const DeviceInfo *a, const DeviceInfo *b);
