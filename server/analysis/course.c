#include "server/analysis/course.h"

#include <math.h>

#include "server/analysis/levels.h"
#include "server/analysis/segments.h"

/* Healthy GPUs change by up to 1% from one day to another. */
#define LEAST_STEP 0.01
#define LEAST_DIP 0.02
/* A fleet has millions of places where a step could be, and its noise has heavy tails. */
#define STEP_SIGMAS 6
#define DIP_SIGMAS 5
#define ERRATIC_STEP_SIGMAS 3 /* by the stretches' own spread, where that is above the noise */
#define RUNS_OF_A_MOOD 6
#define RUNS_OF_SLOPE_IN_A_JUMP 3

/* A fitted level, and the number of runs whose mean would be as exact. */
typedef struct {
    double level, runs, spread;
} Anchor;

typedef struct {
    size_t start;
    Anchor from, to;
    bool is_gradual;
} Change;

typedef struct {
    const Panel *panel;
    const Series *series;
    Course *course;
    Change pending; /* slopes and small steps in one direction, which may add up to a drift */
    bool has_pending;
} Tracer;

static double least_step(const Panel *panel, double noise, double runs_before, double runs_after) {
    double error = hypot(noise * sqrt(1 / runs_before + 1 / runs_after), M_SQRT2 * panel->wander);
    /* The mean of a few runs keeps their heavy tails, and no later run will mend a baseline. */
    /* A host's mood passes, so a step that lasts needs only half of the swing. */
    double swing = panel->swing * fmax(0.5, fmin(1, RUNS_OF_A_MOOD / fmin(runs_before, runs_after)));
    double least = levels_floor(panel, fmax(LEAST_STEP, area_tolerances(panel->area)->least_step));
    return fmax(fmax(least, swing), STEP_SIGMAS * (1 + 1 / runs_before) * error);
}

double course_least_step(const Panel *panel, double noise, size_t runs_before, size_t runs_after) {
    return least_step(panel, noise, (double)runs_before, (double)runs_after);
}

double course_least_dip(const Panel *panel, double noise) {
    return fmax(levels_least_change(panel, LEAST_DIP), DIP_SIGMAS * hypot(noise, panel->wander));
}

static Anchor anchor_of(const Segment *segment, double level) {
    double runs = (double)(segment->end - segment->start);
    return (Anchor){level, segment->first == segment->last ? runs : runs / 4, segment->spread};
}

static double size_of(const Change *change) {
    return change->to.level - change->from.level;
}

static double error_of(const Tracer *tracer, const Change *change) {
    return hypot(
        hypot(change->from.spread / sqrt(change->from.runs), change->to.spread / sqrt(change->to.runs)),
        M_SQRT2 * tracer->panel->wander);
}

static bool counts(const Tracer *tracer, const Change *change) {
    return fabs(size_of(change)) >=
           fmax(least_step(tracer->panel, tracer->series->noise, change->from.runs, change->to.runs),
                ERRATIC_STEP_SIGMAS * error_of(tracer, change));
}

static void record(Tracer *tracer, const Change *change) {
    list_add(&tracer->course->moves, (Move){change->start, change->from.level, change->to.level,
                                            error_of(tracer, change), change->is_gradual});
}

static void settle(Tracer *tracer) {
    if (tracer->has_pending && counts(tracer, &tracer->pending))
        record(tracer, &tracer->pending);
    tracer->has_pending = false;
}

static void accumulate(Tracer *tracer, Change change) {
    Change *pending = &tracer->pending;
    bool is_slight = fabs(size_of(&change)) < fabs(size_of(pending)) / 4;
    if (tracer->has_pending && (size_of(&change) * size_of(pending) > 0 || is_slight)) {
        pending->to = change.to;
        pending->is_gradual = true;
        return;
    }
    settle(tracer);
    tracer->pending = change;
    tracer->has_pending = true;
}

static void cross(Tracer *tracer, const Segment *before, const Segment *after) {
    Change jump = {after->start, anchor_of(before, before->last), anchor_of(after, after->first), false};
    double slope = fmax(fabs(segment_slope(before)), fabs(segment_slope(after)));
    if (!counts(tracer, &jump) || fabs(size_of(&jump)) <= RUNS_OF_SLOPE_IN_A_JUMP * slope) {
        accumulate(tracer, jump);
        return;
    }
    settle(tracer);
    record(tracer, &jump);
}

static double limit_of(const Tracer *tracer, const Segment *segment) {
    return course_least_dip(tracer->panel, segment->spread) +
           RUNS_OF_SLOPE_IN_A_JUMP * fabs(segment_slope(segment));
}

/* -1 for a run that is over `limit` below its segment, 1 for one that far above, else 0. */
static int side_of(const Series *series, const Segment *segment, size_t run, double limit) {
    double distance = series->values[run] - segment_at(segment, run);
    return (distance > limit) - (distance < -limit);
}

static Anchor anchor_of_runs(const Series *series, size_t start, size_t end) {
    double first = series->values[start], last = series->values[end - 1];
    return (Anchor){(first + last) / 2, (double)(end - start),
                    fmax(series->noise, fabs(first - last) / M_SQRT2)};
}

static void find_dips(Tracer *tracer, const Segment *segment) {
    const Series *series = tracer->series;
    double limit = limit_of(tracer, segment);
    for (size_t start = segment->start, end = start; start < segment->end; start = ++end) {
        while (end < segment->end && side_of(series, segment, end, limit) < 0)
            end++;
        if (end == start + 1 && end < series->count) {
            tracer->course->spikes++;
            tracer->course->worst_spike =
                fmax(tracer->course->worst_spike, segment_at(segment, start) - series->values[start]);
        } else if (end > start && start > 0) {
            Change fall = {start, anchor_of(segment, segment_at(segment, start)),
                           anchor_of_runs(series, start, end), false};
            list_add(&tracer->course->dips,
                     (Dip){start, end, fall.from.level, fall.to.level, error_of(tracer, &fall)});
        }
    }
}

/* Two first runs at another level are too few for a segment, but they are where the series started. */
static void trace_head(Tracer *tracer, const Segment *head) {
    Course *course = tracer->course;
    course->first = head->first;
    course->first_runs = head->end;
    double limit = limit_of(tracer, head);
    if (head->end < 4 ||
        side_of(tracer->series, head, 0, limit) * side_of(tracer->series, head, 1, limit) <= 0)
        return;
    Change change = {2, anchor_of_runs(tracer->series, 0, 2), anchor_of(head, head->first), false};
    record(tracer, &change);
    course->first = change.from.level;
    course->first_runs = 2;
}

Course course_trace(const Panel *panel, const Series *series) {
    Course course = {0};
    Tracer tracer = {.panel = panel, .series = series, .course = &course};
    AUTO_FREE Segments segments = segments_fit(series->values, series->count, series->noise);
    trace_head(&tracer, segments.items);
    for (const Segment *segment = segments.items; segment < segments.items + segments.count; segment++) {
        if (segment > segments.items)
            cross(&tracer, segment - 1, segment);
        if (segment->first != segment->last)
            accumulate(&tracer, (Change){segment->start, anchor_of(segment, segment->first),
                                         anchor_of(segment, segment->last), true});
        find_dips(&tracer, segment);
    }
    settle(&tracer);
    const Segment *tail = &segments.items[segments.count - 1];
    course.last = tail->last;
    course.last_runs = tail->end - tail->start;
    return course;
}

void course_free(Course *course) {
    free(course->moves.items);
    free(course->dips.items);
}
