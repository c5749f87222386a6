/* How hard a run tries. Tuning and buffer sizes are the same in all profiles, so their values compare. */
#pragma once

typedef struct {
    const char *name;
    double precision; /* half the width of a tight interval, as a fraction of the median */
    double warm_up_budget_s;
    double least_sampling_s; /* a short burst can look steadier than the device is */
    double sampling_budget_s;
} Profile;

/* NULL if there is none of that name. */
const Profile *profile_find(const char *name);
