#include "server/analysis/groups.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/levels.h"

#define LEAST_SHORTFALL 0.02
#define LEAST_REACH 0.0075
#define OUTLIER_SIGMAS 5
#define PINNED_SIGMAS 3
#define LEAST_PATTERN 0.015
#define LEEWAY_SHARE 0.3

/* A group is large with a tenth of the hosts' votes or, in a large fleet, with a dozen hosts and 3%. */
#define LARGE_SHARE 0.1
#define LARGE_DEVICES 4
#define MANY_HOSTS 12
#define SHARE_OF_MANY_HOSTS 0.03
#define HOSTS_OF_BATCH 5 /* fewer that are slow alike, with nothing in common, are each their own case */
#define ALIKE_SPREADS 2  /* of the norm's */
#define ALIKE_SHARE 0.1  /* of the shortfall */

typedef struct {
    const Panel *panel;
    const Standing *standings;
    Point *points;
    size_t count;
    double weight;
} Voters;

double group_reach(const Panel *panel, const Group *group, double error, bool has_floors) {
    double count = (double)(group->mode.end - group->mode.start), freedom = count - 1;
    double spread = has_floors ? mode_spread(panel, &group->mode) : group->mode.spread;
    /* More where the spread itself is uncertain, as with Student's t. Two devices have only the assumed one.
     */
    double sigmas = OUTLIER_SIGMAS + 24 * freedom / pow(freedom + 3, 2);
    return fmax(has_floors ? levels_least_change(panel, fmax(LEAST_SHORTFALL, group->leeway))
                           : fmax(levels_floor(panel, LEAST_REACH), panel->swing / 2),
                sigmas * hypot(spread * sqrt(1 + 1 / count), error));
}

double groups_pinned_tolerance(const Panel *panel, const Groups *groups, double error) {
    if (panel->pinned_tolerance > 0)
        return levels_floor(panel, -log1p(-panel->pinned_tolerance));
    return fmax(levels_floor(panel, area_tolerances(panel->area)->reference),
                PINNED_SIGMAS * hypot(error, groups->pinned_error));
}

static bool votes(const Series *series, bool only_reference) {
    return !series->has_failed && (!only_reference || series->device->is_reference);
}

static Voters gather(const Panel *panel, const Standing *standings, bool only_reference) {
    Voters voters = {panel, standings, .points = array_of(Point, panel->count)};
    for (size_t start = 0, end = 0; start < panel->count; start = end) {
        int64_t host_id = panel->series[start].device->host_id;
        size_t first = voters.count;
        for (; end < panel->count && panel->series[end].device->host_id == host_id; end++)
            if (votes(&panel->series[end], only_reference))
                voters.points[voters.count++] =
                    (Point){standings[end].level - panel->series[end].first_offset, 0, host_id, end};
        for (size_t i = first; i < voters.count; i++)
            voters.points[i].weight = 1 / (double)(voters.count - first);
        voters.weight += voters.count > first;
    }
    return voters;
}

/* Values from a file are held against what devices read now, where a driver has made them faster. */
static double pinned_by_file(const Panel *panel) {
    AUTO_FREE double *offsets = array_of(double, panel->count);
    for (size_t i = 0; i < panel->count; i++)
        offsets[i] = panel->series[i].first_offset + panel->series[i].driver_offset;
    double gain = fmax(0, stats_median(offsets, panel->count));
    return (panel->metric.lower_is_better ? -1 : 1) * log(panel->pinned_value) - gain;
}

static void find_pinned(const Panel *panel, const Standing *standings, const Modes *modes, Groups *groups) {
    groups->pinned = panel->pinned_value > 0 ? pinned_by_file(panel) : NAN;
    Voters voters = gather(panel, standings, true);
    if (voters.count > 0) {
        Mode own = modes_fit_one(panel, voters.points, voters.count);
        const Mode *heaviest = modes->items;
        for (const Mode *mode = modes->items; mode < modes->items + modes->count; mode++)
            heaviest = mode->weight > heaviest->weight ? mode : heaviest;
        groups->pinned = own.centre;
        groups->pinned_error = heaviest->spread / sqrt((double)(own.end - own.start));
    }
    free(voters.points);
}

static size_t count_moved(const Voters *voters, const Mode *mode) {
    size_t moved = 0;
    for (size_t i = mode->start; i < mode->end; i++)
        moved += voters->standings[voters->points[i].series].has_moved;
    return moved;
}

/* Devices that came to a level by a change of their own do not make it normal. */
static bool has_moved(const Voters *voters, const Mode *mode) {
    return 2 * count_moved(voters, mode) > mode->end - mode->start;
}

static bool has_repeated(const Voters *voters, const Mode *mode) {
    size_t repeated = 0;
    for (size_t i = mode->start; i < mode->end; i++)
        repeated += voters->panel->series[voters->points[i].series].count > 1;
    return 2 * repeated > mode->end - mode->start;
}

static bool has_large_share(const Voters *voters, const Mode *mode) {
    return mode->is_main ||
           (mode->weight >= LARGE_SHARE * voters->weight && mode->end - mode->start >= LARGE_DEVICES);
}

static bool is_large(const Voters *voters, const Mode *mode) {
    return has_large_share(voters, mode) ||
           (mode->hosts >= MANY_HOSTS && mode->weight >= SHARE_OF_MANY_HOSTS * voters->weight);
}

/* Devices that are slower still are no evidence either way: they may have the trait and a fault besides. */
static Trait trait_of(const Voters *voters, const Mode *mode, const char *first) {
    const Panel *panel = voters->panel;
    AUTO_FREE int *sides = array_of(int, panel->count); /* 1 in the mode, 2 above it */
    AUTO_FREE bool *is_member = array_of(bool, panel->count);
    AUTO_FREE Devices devices = {0};
    for (size_t i = mode->start; i < voters->count; i++)
        sides[voters->points[i].series] = i < mode->end ? 1 : 2;
    for (size_t i = 0; i < panel->count; i++) {
        is_member[devices.count] = sides[i] == 1;
        if (sides[i])
            list_add(&devices, panel->series[i].device);
    }
    return traits_find(&devices, is_member, first);
}

/* A few unrelated faults may lie near each other by chance, but not as near as cards of one kind. */
static bool is_batch_without_trait(const Voters *voters, const Mode *norm, const Mode *mode) {
    return (mode->hosts >= MANY_HOSTS ||
            mode->spread <= fmax(ALIKE_SPREADS * mode_spread(voters->panel, norm),
                                 ALIKE_SHARE * (norm->centre - mode->centre))) &&
           mode->hosts >= HOSTS_OF_BATCH && has_repeated(voters, mode) &&
           mode->end - mode->start >= HOSTS_OF_BATCH + count_moved(voters, mode);
}

/* False if the mode means nothing, and its devices are to be judged one by one. */
static bool classify(const Voters *voters, const Groups *groups, const Group *norm, Group *group) {
    const Panel *panel = voters->panel;
    const Tolerances *tolerances = area_tolerances(panel->area);
    const Mode *mode = &group->mode;
    double shortfall = norm->mode.centre - mode->centre;
    if (shortfall > 0 && has_moved(voters, mode))
        return false;
    if (shortfall < levels_floor(panel, LEAST_PATTERN))
        return is_large(voters, mode);
    group->trait = trait_of(voters, mode, shortfall > tolerances->reference ? "driver" : NULL);
    bool is_little =
        shortfall <= (text_equal(group->trait.name, "driver") ? tolerances->reference : tolerances->group);
    bool is_by_design = group->trait.is_slot && area_is_host_side(panel->area);
    bool is_vouched_for = mode->centre >= groups->pinned - groups_pinned_tolerance(panel, groups, 0);
    if (is_by_design || ((is_little || is_vouched_for) && (group->trait.name || is_large(voters, mode)))) {
        group->kind = GROUP_PATTERN;
        group->leeway = area_is_host_side(panel->area) && !is_by_design ? LEEWAY_SHARE * shortfall : 0;
        return true;
    }
    group->kind = GROUP_BATCH;
    return group->trait.name || 2 * mode->weight > voters->weight + 0.5 ||
           is_batch_without_trait(voters, &norm->mode, mode);
}

/* A few devices beside or between healthy groups are their fringe, and no batch. */
static void drop_fringes(const Panel *panel, Groups *groups) {
    for (size_t i = groups->all.count; i-- > 0;) {
        Group *group = &groups->all.items[i];
        bool is_fringe = false;
        for (const Group *other = groups->all.items; other < groups->all.items + groups->all.count; other++)
            is_fringe |= group->kind == GROUP_BATCH && other->kind != GROUP_BATCH && !other->trait.is_slot &&
                         other->mode.centre - group->mode.centre < group_reach(panel, other, 0, true);
        if (!is_fringe)
            continue;
        trait_free(&group->trait);
        memmove(group, group + 1, (--groups->all.count - i) * sizeof *group);
    }
}

Groups groups_form(const Panel *panel, const Standing *standings) {
    Voters voters = gather(panel, standings, false);
    Groups groups = {.voters = voters.count, .hosts = (size_t)voters.weight, .pinned = NAN};
    AUTO_FREE Modes modes = voters.count ? modes_find(panel, voters.points, voters.count) : (Modes){0};
    if (modes.count > 0) {
        find_pinned(panel, standings, &modes, &groups);
        const Mode *top = modes.items;
        while (!top->is_main && (!has_large_share(&voters, top) || has_moved(&voters, top)))
            top++;
        const Group norm = {.mode = *top};
        size_t place = 0;
        for (const Mode *mode = modes.items; mode < modes.items + modes.count; mode++) {
            Group group = {.mode = *mode};
            place = mode == top ? groups.all.count : place;
            if (mode == top || classify(&voters, &groups, &norm, &group))
                list_add(&groups.all, group);
        }
        drop_fringes(panel, &groups);
        groups.norm = &groups.all.items[place];
    }
    free(voters.points);
    return groups;
}

void groups_free(Groups *groups) {
    for (size_t i = 0; i < groups->all.count; i++)
        trait_free(&groups->all.items[i].trait);
    free(groups->all.items);
    json_decref(groups->drivers);
}
