/* Each driver has a centre of its own; the spread around those centres is shared. Both start from the
 * tightest half, so a slow group of up to half of the devices moves neither. */
#include "server/analysis/standings.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/levels.h"

#define LEAST_SHORTFALL 0.02
#define LEAST_SPREAD 0.002
#define OUTLIER_SIGMAS 5
#define FIRST_CUT_SIGMAS 2.5 /* the first spread is too wide where the slow group is large */
#define ORDINARY_SIGMAS 3.5
#define ROUNDS 4
#define FREEDOM_TO_HALVE_ASSUMPTION 5
/* What a driver that only one host runs may cost before that host is doubted. */
#define DRIVER_ALLOWANCE 0.25

typedef struct {
    Standing *standing;
    int64_t host_id;
} Member;

/* The devices on one driver, slowest first. */
typedef struct {
    Member *members;
    size_t count, ordinary;
    double centre;
    bool spans_hosts;
} Group;

typedef LIST_OF(Group) Groups;

static int by_driver_and_level(const void *a, const void *b) {
    const Standing *left = ((const Member *)a)->standing, *right = ((const Member *)b)->standing;
    int order = strcmp(left->driver, right->driver);
    order = order ? order : ORDER(left->level, right->level);
    return order ? order : ORDER(left, right);
}

static double level_at(const Group *group, size_t index) {
    return group->members[index].standing->level;
}

/* The middle of the tightest half that holds the upper median. Of two equal halves that is the faster. */
static double first_centre(const Group *group) {
    size_t reach = (group->count - 1) / 2, best = group->count / 2;
    for (size_t start = best; start-- > group->count / 2 - reach;)
        if (level_at(group, start + reach) - level_at(group, start) <
            level_at(group, best + reach) - level_at(group, best))
            best = start;
    return level_at(group, best + (reach + 1) / 2);
}

static Groups group_by_driver(Member *members, size_t count) {
    Groups groups = {0};
    qsort(members, count, sizeof *members, by_driver_and_level);
    for (size_t start = 0, end = 0; start < count; start = end) {
        Group group = {.members = members + start};
        for (; end < count && text_equal(members[end].standing->driver, members[start].standing->driver);
             end++)
            group.spans_hosts |= members[end].host_id != members[start].host_id;
        group.count = end - start;
        group.centre = first_centre(&group);
        list_add(&groups, group);
    }
    return groups;
}

/* A few devices may be alike by luck, so a spread is drawn towards an assumed one, and never zero. */
static double tempered(const Panel *panel, double squares, double freedom) {
    double assumed = fmax(ASSUMED_SPREAD, panel->noise); /* fmax passes over a NAN */
    double weight = 1 / (1 + freedom / FREEDOM_TO_HALVE_ASSUMPTION);
    return fmax(sqrt((squares + weight * assumed * assumed) / (freedom + weight)),
                fmax(LEAST_SPREAD, panel->resolution / sqrt(12)));
}

static double first_spread(const Panel *panel, const Groups *groups) {
    Numbers distances = {0};
    for (const Group *group = groups->items; group < groups->items + groups->count; group++)
        for (size_t i = 0; group->count > 1 && i < group->count; i++)
            list_add(&distances, fabs(level_at(group, i) - group->centre));
    double freedom = (double)distances.count / 2, spread = 0;
    if (distances.count > 0)
        spread = stats_select(distances.items, distances.count, (distances.count - 1) / 2) / 0.6745;
    free(distances.items);
    return tempered(panel, spread * spread * freedom, freedom);
}

/* Centres the group on its members within `reach`, and gives their sum of squares. */
static double recentre(Group *group, double reach) {
    double sum = 0, squares = 0;
    group->ordinary = 0;
    for (size_t i = 0; i < group->count; i++) {
        double distance = level_at(group, i) - group->centre;
        group->members[i].standing->is_ordinary = fabs(distance) <= reach;
        if (fabs(distance) > reach)
            continue;
        sum += distance;
        squares += distance * distance;
        group->ordinary++;
    }
    group->ordinary = max_u64(group->ordinary, 1);
    group->centre += sum / (double)group->ordinary;
    return squares - sum * sum / (double)group->ordinary;
}

/* The slowest driver that several hosts run; failing that, the one with the most devices. */
static const Group *fallback_of(const Groups *groups) {
    const Group *best = groups->items;
    for (const Group *group = best + 1; group < groups->items + groups->count; group++) {
        int order = ORDER(group->spans_hosts, best->spans_hosts);
        if (order == 0 && !group->spans_hosts)
            order = group->count == best->count ? ORDER(group->centre, best->centre)
                                                : ORDER(group->count, best->count);
        else if (order == 0)
            order = ORDER(best->centre, group->centre);
        best = order > 0 ? group : best;
    }
    return best;
}

static void place(const Panel *panel, Standing *standing, const Group *group, double spread, double sigmas) {
    standing->reference = group->centre;
    standing->reference_error = spread / sqrt((double)group->ordinary);
    standing->peers = group->count;
    standing->threshold = fmax(levels_floor(panel, LEAST_SHORTFALL),
                               sigmas * hypot(hypot(spread, standing->reference_error), standing->error));
}

void standings_judge(const Panel *panel, Standing *standings) {
    Member *members = array_of(Member, panel->count);
    for (size_t i = 0; i < panel->count; i++)
        members[i] = (Member){&standings[i], panel->series[i].device->host_id};
    Groups groups = group_by_driver(members, panel->count);
    double spread = first_spread(panel, &groups), freedom = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double reach = levels_floor(panel, (round ? ORDINARY_SIGMAS : FIRST_CUT_SIGMAS) * spread),
               squares = 0;
        freedom = 0;
        for (size_t i = 0; i < groups.count; i++) {
            squares += recentre(&groups.items[i], reach);
            freedom += (double)groups.items[i].ordinary - 1;
        }
        spread = tempered(panel, squares, freedom);
    }
    /* More where the spread itself is uncertain, as with Student's t. Two devices have only the assumed one.
     */
    double sigmas = OUTLIER_SIGMAS + 24 * freedom / pow(freedom + 3, 2);
    for (const Group *group = groups.items, *fallback = groups.count ? fallback_of(&groups) : NULL;
         group < groups.items + groups.count; group++) {
        bool is_alone = !group->spans_hosts && group->centre < fallback->centre - DRIVER_ALLOWANCE;
        for (size_t i = 0; i < group->count; i++) {
            place(panel, group->members[i].standing, is_alone ? fallback : group, spread, sigmas);
            group->members[i].standing->is_alone = is_alone;
        }
    }
    free(groups.items);
    free(members);
}
