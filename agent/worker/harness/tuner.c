#include "agent/worker/harness/tuner.h"

#include <math.h>

#include "common/stats.h"

#define MAX_RIVALS (AXIS_MAX_VALUES * (AXIS_MAX_VALUES + 1))

/* A race that is still open has at least LEAST_ROUNDS, and goes on while it is cheap. A lone rival has won
 * once it has been ahead in each of DECISIVE_ROUNDS. */
#define DECISIVE_ROUNDS 3
#define LEAST_ROUNDS 5
#define MOST_ROUNDS 11
#define RACE_S 0.3

/* From the second round on, a rival leaves when even its best round is behind the leader by this much over
 * the cube of the rounds: 5% at first, and closing in as evidence grows. On a steady device it leaves sooner,
 * when it is behind by this multiple of the rounds' scatter. */
#define HANDICAP 0.4
#define SCATTERS 2

/* Less than this is a tie, and ties go to the holder, so that sibling devices tend to agree. */
#define WINNING_MARGIN 0.001

/* A real gain on one axis can move the best value of another, so the axes are raced again, but not for ever.
 */
#define REAL_GAIN 0.005
#define MOST_PASSES 2

typedef struct {
    Shape shape;
    double ratios[MOST_ROUNDS]; /* its time over the holder's in the same round, so that drift cancels */
} Rival;

typedef struct {
    const Trials *trials;
    Shape *holder;
    Rival rivals[MAX_RIVALS];
    size_t count, rounds;
    double elapsed_s;
} Race;

static void enter(Race *race, Shape shape) {
    if (race->trials->out_of_time(race->trials->context) ||
        !race->trials->fit(race->trials->context, &shape) || shape_equal(&shape, race->holder))
        return;
    for (size_t i = 0; i < race->count; i++)
        if (shape_equal(&shape, &race->rivals[i].shape))
            return;
    race->rivals[race->count++].shape = shape;
}

/* The index after the last axis stands for the local size. */
static bool is_worth_trying(const Space *space, size_t index, const Axis *axis, size_t place, int held) {
    size_t at = 0;
    while (at < axis->count && axis->values[at] != held)
        at++;
    return !(space->smooth_axes >> index & 1) || at == axis->count || (place <= at + 1 && at <= place + 1);
}

static void enter_with_locals(Race *race, const Space *space, Shape shape) {
    for (size_t i = 0; i < space->locals.count; i++) {
        shape.local = (size_t)space->locals.values[i];
        if (is_worth_trying(space, space_axis_count(space), &space->locals, i, (int)race->holder->local))
            enter(race, shape);
    }
}

static bool run_round(Race *race, Error *error) {
    const Trials *trials = race->trials;
    double holder_s = 0, rival_s = 0;
    if (!trials->time(trials->context, race->holder, &holder_s, error))
        return false;
    race->elapsed_s += holder_s;
    for (size_t i = 0; i < race->count; i++) {
        if (!trials->time(trials->context, &race->rivals[i].shape, &rival_s, error))
            return false;
        race->rivals[i].ratios[race->rounds] = rival_s / holder_s;
        race->elapsed_s += rival_s;
    }
    race->rounds++;
    return true;
}

static double ratio_at(const Race *race, size_t rival, double quantile) {
    return stats_quantile(race->rivals[rival].ratios, race->rounds, quantile);
}

/* The rival that beats the holder by the most, or NULL, and its ratio. Two rounds have no middle that
 * ignores a lucky one, so then the worse round counts. */
static const Rival *find_leader(const Race *race, double *ratio) {
    const Rival *leader = NULL;
    *ratio = 1 - WINNING_MARGIN;
    for (size_t i = 0; i < race->count; i++) {
        double typical = ratio_at(race, i, race->rounds > 2 ? 0.5 : 1);
        if (typical < *ratio) {
            *ratio = typical;
            leader = &race->rivals[i];
        }
    }
    return leader;
}

static void drop_laggards(Race *race) {
    double bar = 0, rounds = (double)race->rounds, scatters[MAX_RIVALS];
    for (size_t i = 0; i < race->count; i++)
        scatters[i] = ratio_at(race, i, 1) / ratio_at(race, i, 0) - 1;
    find_leader(race, &bar);
    bar *= 1 + fmin(HANDICAP / (rounds * rounds * rounds), SCATTERS * stats_median(scatters, race->count));
    size_t kept = 0;
    for (size_t i = 0; i < race->count; i++)
        if (ratio_at(race, i, 0) <= bar)
            race->rivals[kept++] = race->rivals[i];
    race->count = kept;
}

static bool goes_on(const Race *race) {
    bool is_decided = race->count == 0 || (race->count == 1 && race->rounds >= DECISIVE_ROUNDS &&
                                           ratio_at(race, 0, 1) < 1 - WINNING_MARGIN);
    return !is_decided && race->rounds < MOST_ROUNDS && !race->trials->out_of_time(race->trials->context) &&
           (race->rounds < LEAST_ROUNDS || race->elapsed_s < RACE_S);
}

/* Adds to `gain` the share of the time that the winner saves. */
static bool run_race(Race *race, double *gain, Error *error) {
    while (goes_on(race)) {
        if (!run_round(race, error))
            return false;
        if (race->rounds > 1)
            drop_laggards(race);
    }
    double ratio = 0;
    const Rival *winner = race->rounds > 0 ? find_leader(race, &ratio) : NULL;
    if (winner) {
        *race->holder = winner->shape;
        *gain += 1 - ratio;
    }
    return true;
}

static bool race_axis(const Space *space, size_t index, const Trials *trials, Shape *best, double *gain,
                      Error *error) {
    Race race = {.trials = trials, .holder = best};
    const Axis *axis = &space->axes[index];
    if (!axis->name)
        enter_with_locals(&race, space, *best);
    for (size_t i = 0; i < axis->count; i++) {
        Shape shape = *best;
        shape.values[index] = axis->values[i];
        if (!is_worth_trying(space, index, axis, i, best->values[index]))
            continue;
        enter(&race, shape);
        if (space->cross_locals)
            enter_with_locals(&race, space, shape);
    }
    return run_race(&race, gain, error);
}

/* A win on a smooth axis brings new neighbours in reach, so that axis is raced again at once. */
static bool climb_axis(const Space *space, size_t index, const Trials *trials, Shape *best, double *gain,
                       Error *error) {
    for (size_t step = 0; step < AXIS_MAX_VALUES; step++) {
        Shape before = *best;
        if (!race_axis(space, index, trials, best, gain, error))
            return false;
        if (shape_equal(&before, best) || !(space->smooth_axes >> index & 1))
            break;
    }
    return true;
}

bool tuner_search(const Space *space, const Trials *trials, Shape *best, Error *error) {
    Race race = {.trials = trials, .holder = best};
    enter(&race, space->start);
    for (size_t i = 0; i < space->challenger_count; i++)
        enter(&race, space->challengers[i]);
    if (!run_race(&race, &(double){0}, error))
        return false;
    size_t races = space->has_only_challengers ? 0 : space_axis_count(space) + 1, unbeaten = 0;
    for (size_t i = 0; i < MOST_PASSES * races && unbeaten < races; i++) {
        double gain = 0;
        if (!climb_axis(space, (space->first_axis + i) % races, trials, best, &gain, error))
            return false;
        unbeaten = gain < REAL_GAIN ? unbeaten + 1 : 1;
    }
    return true;
}
