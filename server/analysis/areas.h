/* The part of a machine that a metric tests, read from its name. */
#pragma once

typedef enum {
    AREA_OTHER, /* several parts, or unknown */
    AREA_LINK,
    AREA_MEMORY,
    AREA_COMPUTE,
    AREA_LAUNCH,
    AREA_ERRORS,   /* a count of uncorrected memory errors */
    AREA_NO_SPEED, /* a ratio or a count that describes a device, and is not judged */
} Area;

Area area_of(const char *metric);
