#include "server/analysis/areas.h"

#include <fnmatch.h>

static bool is_like(const char *metric, const char *pattern) {
    return fnmatch(pattern, metric, FNM_CASEFOLD) == 0;
}

Area area_guess(const char *metric) {
    /* The first that fits. The loose ones are for imported names. */
    static const struct {
        const char *pattern;
        Area area;
    } PATTERNS[] = {
        {"custom.*", AREA_OTHER},
        {COMMAND_PREFIX "*", AREA_OTHER},
        {"*pageable*", AREA_HOST},
        {"pipeline.*", AREA_HOST},
        {"offload.*", AREA_HOST},
        {"launch.build", AREA_HOST},
        {"memory.chunks_cold", AREA_HOST},
        {"transfer.small", AREA_LAUNCH},
        {"*transfer*", AREA_LINK},
        {"*pcie*", AREA_LINK},
        {"*h2d*", AREA_LINK},
        {"*d2h*", AREA_LINK},
        {"*launch*", AREA_LAUNCH},
        {"matrix.*", AREA_MATRIX},
        {TOGETHER_PREFIX "matrix.*", AREA_MATRIX},
        {BURN_PREFIX "matrix", AREA_MATRIX},
        {BURN_PREFIX "vector", AREA_COMPUTE},
        {"*local*", AREA_COMPUTE}, /* local memory runs at the cores' clock */
        {"workgroup.split", AREA_COMPUTE},
        {"workgroup.*", AREA_MEMORY},
        {"reduction.*", AREA_MEMORY},
        {"*mem*", AREA_MEMORY},
        {"*bandwidth*", AREA_MEMORY},
        {"*compute*", AREA_COMPUTE},
        {"*gemm*", AREA_COMPUTE},
        {"*flops*", AREA_COMPUTE},
        {"roofline.peak", AREA_COMPUTE},
        {"occupancy.*", AREA_COMPUTE},
    };
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (is_like(metric, PATTERNS[i].pattern))
            return PATTERNS[i].area;
    return AREA_OTHER;
}

Role role_of(const char *metric) {
    static const struct {
        const char *pattern;
        Role role;
    } PATTERNS[] = {
        {"*ecc*uncorr*", ROLE_UNCORRECTED},       {"*uncorr*ecc*", ROLE_UNCORRECTED},
        {"*ecc*corr*", ROLE_CORRECTED},           {"*corr*ecc*", ROLE_CORRECTED},
        {BURN_PREFIX "steps", ROLE_DESCRIPTION},  {BURN_PREFIX "droop", ROLE_DESCRIPTION},
        {BURN_PREFIX "errors", ROLE_DESCRIPTION}, {BURN_PASSED, ROLE_DESCRIPTION},
        {"health.*", ROLE_DESCRIPTION},           {"roofline.ridge", ROLE_DESCRIPTION},
        {"offload.speedup", ROLE_DESCRIPTION},    {"occupancy.saturation", ROLE_DESCRIPTION},
    };
    if (metric_is_of_tool(metric) && is_like(metric, "*." PASSED_METRIC))
        return ROLE_DESCRIPTION;
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (is_like(metric, PATTERNS[i].pattern))
            return PATTERNS[i].role;
    return ROLE_SPEED;
}

/* Healthy H200s come in two kinds, 2% apart in bandwidth and 4% in latency. Their hosts differ by a factor
 * of 1.45 in pinned transfers, 1.8 in launches and 4 in pageable transfers. A link that has lost half must
 * stay outside. */
const Tolerances *area_tolerances(Area area) {
    static const Tolerances OF_DEVICE = {.group = 0.05, .reference = 0.03, .gross = 0.1};
    static const Tolerances OF_LINK = {.group = 0.45, .reference = 0.45, .rare_host = 0.45, .gross = 0.1};
    static const Tolerances OF_LAUNCH = {
        .group = 0.9, .reference = 0.9, .host = 0.6, .rare_host = 0.6, .gross = 0.1};
    static const Tolerances OF_HOST = {
        1.8, 1.8, .host = 1.8, .rare_host = 1.8, .least_step = 0.7, .least_effect = 0.05, .gross = 0.7};
    return area == AREA_LINK     ? &OF_LINK
           : area == AREA_LAUNCH ? &OF_LAUNCH
           : area == AREA_HOST   ? &OF_HOST
                                 : &OF_DEVICE;
}

bool metric_is_of_burn(const char *metric) {
    return is_like(metric, BURN_PREFIX "*");
}

bool metric_is_of_tool(const char *metric) {
    return is_like(metric, COMMAND_PREFIX "*") || is_like(metric, "superbench.*") ||
           is_like(metric, "reframe.*");
}
