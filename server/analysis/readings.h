/* A run's health readings, of which a broken sensor's are not believed. */
#pragma once

#include <jansson.h>

/* As a number, whether it came as one or, from an import, as text. NAN if it is neither, or is impossible. */
double readings_get(const json_t *readings, const char *name);

/* The name of the first reading that no device can have, and its value; NULL if there is none. */
const char *readings_find_impossible(const json_t *readings, double *value);

typedef enum {
    THROTTLE_HEAT = 1,  /* `thermal` or `hardware` */
    THROTTLE_BRAKE = 2, /* the host's power supply asked for it */
    THROTTLE_CAP = 4,   /* the power limit, at which a healthy card under full load sits */
    THROTTLE_SETTING = 8,
} Throttle;

/* The bits of the reasons that `throttle` holds, as a list or as text. It may be NULL. */
unsigned readings_throttles(const json_t *throttle);

/* What a device's history must keep for health.h: an array of {name, low, high}, which the caller owns. Any
 * value from `low` to `high` means the same, and may be kept as `low`. */
json_t *readings_wanted(void);
