/* What a metric says of a device, and how far healthy devices differ in each area. */
#pragma once

#include "common/area.h"
#include "common/base.h"

/* For imports and old agents, whose results name no area. */
Area area_guess(const char *metric);

typedef enum {
    ROLE_SPEED,
    ROLE_UNCORRECTED, /* a count of memory errors */
    ROLE_CORRECTED,
    ROLE_DESCRIPTION, /* a ratio or a count that describes a device, and is not judged */
} Role;

Role role_of(const char *metric);

/* Differences of speed, in levels. */
typedef struct {
    double group;        /* a large group may be this much slower, and still be healthy */
    double reference;    /* the same against a pinned reference, or for a group with a driver of its own */
    double host;         /* a whole host may be this much slower, and be no outlier */
    double rare_host;    /* the same, while there are too few hosts to show how they differ */
    double least_step;   /* in a device's own history */
    double least_effect; /* of a rollout */
    double gross;        /* a loss that holds a rollout even on one device */
} Tolerances;

const Tolerances *area_tolerances(Area area);

/* Whether the host has a say in it, and not the device alone. */
static inline bool area_is_host_side(Area area) {
    return area == AREA_LINK || area == AREA_LAUNCH || area == AREA_HOST;
}

/* A burn is rare, and somebody has chosen to make it. */
bool metric_is_of_burn(const char *metric);

/* Whether another tool measured it, and so may also have failed for reasons of its own. */
bool metric_is_of_tool(const char *metric);
