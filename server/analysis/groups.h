/* What each of a cohort's modes means: the norm, healthy diversity, or a fault that many devices share. */
#pragma once

#include "server/analysis/modes.h"
#include "server/analysis/standings.h"
#include "server/analysis/traits.h"

typedef enum {
    GROUP_NORMAL,  /* the fastest large one, and those that are as good */
    GROUP_PATTERN, /* a little slower, or slower by design */
    GROUP_BATCH,   /* far slower */
} GroupKind;

typedef struct {
    Mode mode;
    GroupKind kind;
    Trait trait;
    double leeway; /* where hosts differ by as much as this group shows, one may differ a little more */
} Group;

typedef struct Groups {
    LIST_OF(Group) all; /* the fastest first; a mode that means nothing is left out */
    const Group *norm;
    size_t voters, hosts;
    /* Of an admin's reference. The level is NAN if there is none. */
    double pinned, pinned_error;
    /* What the devices of normal speed have. The limit is the lowest, and NAN if none has one. */
    json_t *drivers; /* as keys */
    double power_limit_w;
} Groups;

/* From the given part of the standings. The levels in the result are free of what drivers are known to do. */
Groups groups_form(const Panel *panel, const Standing *standings);
void groups_free(Groups *groups);

/* How far below a group's centre a level with that error may lie by chance. Without `has_floors`, differences
 * that are real and too small to matter count as well. */
double group_reach(const Panel *panel, const Group *group, double error, bool has_floors);

/* How far below the pinned reference a level with that error may lie. */
double groups_pinned_tolerance(const Panel *panel, const Groups *groups, double error);
