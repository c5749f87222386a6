#include "server/analysis/standings.h"

#include <math.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/groups.h"
#include "server/analysis/readings.h"

#define ENOUGH_HOSTS 8     /* to show how hosts differ */
#define ORDINARY_SHARE 0.7 /* of the threshold */

/* A device, with its level on the scale of the groups. */
typedef struct {
    const Panel *panel;
    const Groups *groups;
    const Device *device;
    double level, error;
} Placing;

static double reach_of(const Placing *placing, const Group *group, bool has_floors) {
    return group_reach(placing->panel, group, placing->error, has_floors);
}

static bool is_below(const Placing *placing, const Group *group) {
    return placing->level < group->mode.centre - reach_of(placing, group, true);
}

/* The group that its trait puts it in, unless it is faster than those; or the nearest whose level it has. */
static const Group *group_of_member(const Placing *placing) {
    const Group *nearest = NULL, *by_trait = NULL, *first = placing->groups->all.items;
    for (const Group *group = first; group < first + placing->groups->all.count; group++) {
        double distance = placing->level - group->mode.centre;
        bool is_covered = trait_covers(&group->trait, placing->device);
        if (is_covered && !by_trait &&
            distance < (placing->groups->norm->mode.centre - group->mode.centre) / 2)
            by_trait = group;
        bool may_join =
            is_covered || !group->trait.name || (!group->trait.is_of_card && group->kind != GROUP_BATCH);
        if (may_join && fabs(distance) <= reach_of(placing, group, false) &&
            (!nearest || fabs(distance) < fabs(placing->level - nearest->mode.centre)))
            nearest = group;
    }
    return nearest ? nearest : by_trait;
}

/* For a device in no group: the largest healthy one that it is too slow for, or else the nearest. Hosts
 * differ by degrees, so where the host has a say, a level between two healthy groups is healthy too. */
static const Group *group_of_stray(const Placing *placing) {
    const Group *nearest = placing->groups->norm, *missed = NULL, *first = placing->groups->all.items;
    bool is_between = false;
    for (const Group *group = first; group < first + placing->groups->all.count; group++) {
        if (group->kind == GROUP_BATCH || group->trait.is_of_card)
            continue;
        if (is_below(placing, group)) {
            missed = group >= placing->groups->norm && (!missed || group->mode.weight > missed->mode.weight)
                         ? group
                         : missed;
        } else if (!is_between ||
                   fabs(placing->level - group->mode.centre) < fabs(placing->level - nearest->mode.centre)) {
            nearest = group;
            is_between = true;
        }
    }
    return missed && !(is_between && area_is_host_side(placing->panel->area)) ? missed : nearest;
}

static void hold_against(const Placing *placing, const Group *group, Standing *standing) {
    standing->reference = group->mode.centre;
    standing->reference_error =
        mode_spread(placing->panel, &group->mode) / sqrt((double)(group->mode.end - group->mode.start));
    standing->threshold = reach_of(placing, group, true);
}

/* A group's centre is known better than one device's level, so a whole group is held to the tolerance more
 * closely. */
static void hold_against_pinned(const Placing *placing, const Group *group, Standing *standing) {
    const Groups *groups = placing->groups;
    double of_group = groups_pinned_tolerance(placing->panel, groups, standing->reference_error);
    double threshold = groups_pinned_tolerance(placing->panel, groups, standing->threshold / 3);
    if (group->mode.centre < groups->pinned - of_group && placing->panel->pinned_tolerance == 0)
        threshold = of_group / 2;
    standing->is_judged |= !placing->device->is_reference;
    if (placing->level >= groups->pinned - threshold && groups->voters > 1)
        return;
    standing->reference = groups->pinned;
    standing->reference_error = groups->pinned_error;
    standing->threshold = threshold;
    standing->shape = SHAPE_REFERENCE;
    standing->norm = NAN;
}

static void place(const Placing *placing, Standing *standing) {
    const Group *norm = placing->groups->norm, *own = group_of_member(placing);
    const Group *group = own ? own : group_of_stray(placing);
    hold_against(placing, group, standing);
    standing->is_judged = standing->peers > 1;
    standing->is_ordinary =
        fabs(placing->level - group->mode.centre) <= ORDINARY_SHARE * reach_of(placing, group, false) &&
        (group->kind != GROUP_BATCH || text_equal(group->trait.name, "driver"));
    if (standing->is_judged && is_below(placing, group))
        return;
    standing->trait = trait_covers(&group->trait, placing->device) ? group->trait.name : NULL;
    /* That hosts differ in what depends on them alone is worth a word only with its reason. */
    if (group->kind == GROUP_PATTERN && own &&
        (standing->trait || area_tolerances(placing->panel->area)->host == 0))
        standing->norm = norm->mode.centre;
    if (group->kind == GROUP_BATCH) {
        hold_against(placing, norm, standing);
        standing->threshold = fmin(
            standing->threshold, fmax(standing->threshold / 2, (norm->mode.centre - group->mode.centre) / 2));
        standing->shape = SHAPE_BATCH;
    }
    if (!isnan(placing->groups->pinned) && !(group->trait.is_slot && group->kind == GROUP_PATTERN) &&
        !standing_is_slow(standing, placing->level))
        hold_against_pinned(placing, group, standing);
}

/* What all of a host's devices lack may be the host's way, and no fault. */
static void allow_for_hosts(const Panel *panel, const Groups *groups, Standing *standings) {
    const Tolerances *tolerances = area_tolerances(panel->area);
    double allowance = groups->hosts < ENOUGH_HOSTS ? tolerances->rare_host : tolerances->host;
    AUTO_FREE double *shortfalls = array_of(double, panel->count);
    for (size_t start = 0, end = 0; allowance > 0 && start < panel->count; start = end) {
        for (;
             end < panel->count && panel->series[end].device->host_id == panel->series[start].device->host_id;
             end++)
            shortfalls[end] = standings[end].reference - standings[end].level;
        double shared = stats_select(shortfalls + start, end - start, (end - start - 1) / 2);
        for (size_t i = start; i < end; i++)
            if (standings[i].shape == SHAPE_LEVEL)
                standings[i].threshold = fmax(
                    standings[i].threshold,
                    panel->area == AREA_HOST ? allowance : fmin(allowance, standings[i].threshold + shared));
    }
}

static void note_normal_traits(const Panel *panel, const Standing *standings, Groups *groups) {
    groups->drivers = json_object();
    groups->power_limit_w = NAN;
    for (size_t i = 0; i < panel->count; i++) {
        const Device *device = panel->series[i].device;
        if (standing_is_slow(&standings[i], standings[i].level))
            continue;
        const char *driver = trait_value(device, "driver");
        if (*driver && !json_object_get(groups->drivers, driver))
            json_object_set_new(groups->drivers, driver, json_null());
        groups->power_limit_w = fmin(groups->power_limit_w, readings_get(device->traits, "power_limit_w"));
    }
}

/* A slow device may have a lower power limit than any of normal speed, or a driver that none of those has. */
static void find_own_traits(const Panel *panel, const Groups *groups, Standing *standings) {
    for (size_t i = 0; i < panel->count; i++) {
        const Device *device = panel->series[i].device;
        if (!standing_is_slow(&standings[i], standings[i].level) || standings[i].shape == SHAPE_BATCH)
            continue;
        const char *driver = trait_value(device, "driver");
        if (!area_is_host_side(panel->area) &&
            readings_get(device->traits, "power_limit_w") < groups->power_limit_w)
            standings[i].trait = "power_limit_w";
        else if (*driver && json_object_size(groups->drivers) > 0 &&
                 !json_object_get(groups->drivers, driver))
            standings[i].trait = "driver";
    }
}

void standings_judge(const Panel *panel, Groups *groups, Standing *standings) {
    if (!panel->is_part)
        *groups = groups_form(panel, standings);
    for (size_t i = 0; i < panel->count; i++) {
        const Series *series = &panel->series[i];
        Standing *standing = &standings[i];
        *standing = (Standing){standing->level,
                               standing->error,
                               standing->has_moved,
                               .reference = standing->level,
                               .peers = groups->voters + series->has_failed,
                               .shape = SHAPE_LEVEL,
                               .norm = NAN};
        if (!groups->norm)
            continue;
        place(&(Placing){panel, groups, series->device, standing->level - series->first_offset,
                         standing->error},
              standing);
        standing->reference += series->first_offset;
        standing->norm += series->first_offset;
        standing->is_ordinary &= !series->has_failed;
    }
    allow_for_hosts(panel, groups, standings);
    if (!panel->is_part)
        note_normal_traits(panel, standings, groups);
    find_own_traits(panel, groups, standings);
}
