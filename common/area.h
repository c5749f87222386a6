/* A result's `area`: the part of a machine that it exercises. */
#pragma once

typedef enum {
    AREA_OTHER, /* several parts, or unknown */
    AREA_MEMORY,
    AREA_COMPUTE,
    AREA_MATRIX,
    AREA_LINK,
    AREA_LAUNCH,
    AREA_HOST, /* depends on the host's CPUs and memory more than on the device */
    AREA_COUNT,
} Area;

extern const char *const AREA_NAMES[]; /* in the order of the enum; ends with NULL */

/* Goes before a metric's name where it is measured while all of the host's devices work. */
#define TOGETHER_PREFIX "together."

/* Goes before the name of each result of a burn. The last says whether the device stood the whole of it. */
#define BURN_PREFIX "burn."
#define BURN_PASSED BURN_PREFIX "passed"
#define BURN_USUAL_S 600

/* Goes before the results of another tool: command.NAME.METRIC. That with the metric PASSED_METRIC is 1, or
 * else has failed and says why. */
#define COMMAND_PREFIX "command."
#define PASSED_METRIC "passed"
#define PASSED_UNIT "run"

/* No sound device gets less of its calculated limit, in memory or on its matrix units. It is low enough for
 * cards whose ECC takes a share of the bus. */
#define LEAST_SHARE_PERCENT 60
