#include "agent/shared/profile.h"

#include <strings.h>

#include "agent/shared/benchmark.h"
#include "common/stats.h"

/* A few more than an interval needs. */
#define LEAST_SAMPLES (STATS_LEAST_FOR_INTERVAL + 3)

/* A GPU's clock wanders in steps of up to 0.3%, so only a long run gains from a tighter interval than that.
 */
const Profile PROFILES[] = {
    {"smoke", PROFILE_SMOKE, 0, 0, 0, 0, 2},
    {"quick", PROFILE_QUICK, 0.005, 0.25, 0.05, 0.4, LEAST_SAMPLES},
    {"standard", PROFILE_STANDARD, 0.002, 1, 0.15, 1.5, LEAST_SAMPLES},
    {"thorough", PROFILE_THOROUGH, 0.0002, 4, 1, 8, LEAST_SAMPLES},
};

Profile profile_scaled(const Profile *profile, double effort) {
    Profile scaled = *profile;
    scaled.warm_up_budget_s *= effort;
    /* An H200's clock dips for 60 to 80 ms, often as the work changes. A peak's samples must outlast that. */
    scaled.least_sampling_s *= effort < EFFORT_PEAK ? effort : 1;
    scaled.sampling_budget_s *= effort;
    return scaled;
}

Profile profile_sparing(const Profile *profile) {
    Profile sparing = *profile;
    sparing.warm_up_budget_s = 0;
    sparing.least_samples = min_u64(profile->least_samples, STATS_LEAST_FOR_INTERVAL);
    return sparing;
}

const Profile *profile_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(PROFILES); i++)
        if (strcasecmp(PROFILES[i].name, name) == 0)
            return &PROFILES[i];
    return NULL;
}
