#include "agent/profile.h"

#include <strings.h>

#include "common/base.h"

static const Profile PROFILES[] = {
    {"quick", 0.005, 0.25, 0.05, 0.4},
    {"standard", 0.001, 1, 0.3, 1.5},
    {"thorough", 0.0002, 4, 1, 8},
};

const Profile *profile_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(PROFILES); i++)
        if (strcasecmp(PROFILES[i].name, name) == 0)
            return &PROFILES[i];
    return NULL;
}
