#include "server/analysis/areas.h"

#include <fnmatch.h>

#include "common/base.h"

/* The first that fits. The loose ones are for imported names. */
static const struct {
    const char *pattern;
    Area area;
} PATTERNS[] = {
    {"*ecc*uncorr*", AREA_ERRORS},
    {"*uncorr*ecc*", AREA_ERRORS},
    {"health.*", AREA_NO_SPEED},
    {"roofline.ridge", AREA_NO_SPEED},
    {"offload.speedup", AREA_NO_SPEED},
    {"occupancy.saturation", AREA_NO_SPEED},
    {"custom.*", AREA_OTHER},
    {"*transfer*", AREA_LINK},
    {"*pcie*", AREA_LINK},
    {"*h2d*", AREA_LINK},
    {"*d2h*", AREA_LINK},
    {"*launch*", AREA_LAUNCH},
    {"*local*", AREA_COMPUTE}, /* local memory runs at the cores' clock */
    {"*mem*", AREA_MEMORY},
    {"*bandwidth*", AREA_MEMORY},
    {"reduction.sum", AREA_MEMORY},
    {"*compute*", AREA_COMPUTE},
    {"*gemm*", AREA_COMPUTE},
    {"*flops*", AREA_COMPUTE},
    {"roofline.peak", AREA_COMPUTE},
    {"occupancy.*", AREA_COMPUTE},
};

Area area_of(const char *metric) {
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (fnmatch(PATTERNS[i].pattern, metric, FNM_CASEFOLD) == 0)
            return PATTERNS[i].area;
    return AREA_OTHER;
}
