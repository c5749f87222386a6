/* How hard a run tries. Tuning and buffer sizes are the same in all but `smoke`, so their values compare. */
#pragma once

#include "common/base.h"

typedef enum {
    PROFILE_SMOKE, /* runs and checks everything on tiny sizes; its values mean nothing */
    PROFILE_QUICK,
    PROFILE_STANDARD,
    PROFILE_THOROUGH,
} ProfileKind;

typedef struct {
    const char *name;
    ProfileKind kind;
    double precision;        /* half the width of a tight interval, as a fraction of the median */
    double warm_up_budget_s; /* 0 for no warm-up */
    double least_sampling_s; /* a short burst can look steadier than the device is */
    double sampling_budget_s;
    size_t least_samples; /* even when they overrun the budget */
} Profile;

extern const Profile PROFILES[]; /* by kind */

/* NULL if there is none of that name. */
const Profile *profile_find(const char *name);

/* For what takes long each time and is already warm: no warm-up, and just enough samples for an interval. */
Profile profile_sparing(const Profile *profile);

/* The profile with its budgets multiplied by `effort`, and for a study its least time too. */
Profile profile_scaled(const Profile *profile, double effort);
