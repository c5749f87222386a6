#include "server/analysis/changes.h"

#include <math.h>

#include "server/analysis/levels.h"

#define SHARE_LEFT_AFTER_RECOVERY 0.25
#define RUNS_BEFORE_IMPROVEMENT 3
#define RUNS_TO_BE_THE_NORM 5 /* a fall that only takes back a shorter rise ends a lucky streak */
/* A stray run is routine where the cohort's latest runs are expected to hold this many, and it has had such
 * sizes. */
#define ROUTINE_SPIKES 0.1
#define BEYOND_WORST_SPIKE 1.5

/* Moves that no later one has undone, oldest first. */
typedef LIST_OF(Move) Lasting;

typedef struct {
    const Panel *panel;
    const Series *series;
    Signals *signals;
    Lasting falls, rises;
} Ledger;

static void report(const Ledger *ledger, const Move *move, size_t end) {
    const Series *series = ledger->series;
    bool is_fall = move->to < move->from;
    if (end <= move->start)
        return;
    Signal signal =
        signal_on_runs(is_fall ? KIND_REGRESSION : KIND_IMPROVEMENT,
                       move->is_gradual ? SHAPE_DRIFT : SHAPE_STEP, ledger->panel, series, move->start, end);
    signal_set_levels(&signal, &ledger->panel->metric, move->to + series->driver_offset,
                      move->from + series->driver_offset, move->error);
    signal.is_confirmed =
        is_fall ? !levels_may_be_spikes(ledger->panel, series, move->start, end, move->from, move->to)
                : signal.runs > 2;
    signal.is_weak = move->start < RUNS_BEFORE_IMPROVEMENT && !move->is_gradual;
    signal.is_routine = !signal.is_confirmed &&
                        move->from - move->to <= BEYOND_WORST_SPIKE * ledger->panel->worst_spike &&
                        ledger->panel->spike_rate * (double)ledger->panel->peers >= ROUTINE_SPIKES;
    if (signal.is_confirmed || (is_fall && !signal.until))
        list_add(ledger->signals, signal);
}

static bool is_undone(const Move *earlier, const Move *later) {
    double size = earlier->to - earlier->from, left = later->to - earlier->from;
    return (size < 0 ? -left : left) < fmax(SHARE_LEFT_AFTER_RECOVERY * fabs(size), Z_95 * later->error);
}

/* Ends the standing moves that `later` undoes, and gives the oldest of them. */
static const Move *undo(const Ledger *ledger, Lasting *standing, const Move *later) {
    const Move *oldest = NULL;
    while (standing->count > 0 && is_undone(&standing->items[standing->count - 1], later)) {
        oldest = &standing->items[--standing->count];
        report(ledger, oldest, later->start);
    }
    return oldest;
}

static bool goes_past(const Ledger *ledger, const Move *undone, const Move *move) {
    return fabs(move->to - undone->from) > course_least_dip(ledger->panel, ledger->series->noise);
}

/* A fall ends every rise before it, since the device is no longer as fast as those say. */
static void enter_fall(Ledger *ledger, Move move) {
    const Move *undone = undo(ledger, &ledger->rises, &move);
    bool was_luck = undone && move.start - undone->start < RUNS_TO_BE_THE_NORM &&
                    (move.to > undone->from || !goes_past(ledger, undone, &move));
    while (!was_luck && ledger->rises.count > 0)
        report(ledger, &ledger->rises.items[--ledger->rises.count], move.start);
    if (!was_luck)
        list_add(&ledger->falls, move);
}

static void enter_rise(Ledger *ledger, Move move, bool is_news) {
    const Move *undone = undo(ledger, &ledger->falls, &move);
    if (ledger->falls.count > 0) {
        Move *fall = &ledger->falls.items[ledger->falls.count - 1];
        fall->to = fmin(fmax(fall->to, move.to), nextafter(fall->from, -INFINITY)); /* partly recovered */
        return;
    }
    if (undone && (move.to < undone->from || !goes_past(ledger, undone, &move)))
        return;
    move.from = undone ? undone->from : move.from;
    if (is_news && (move.is_gradual || move.start >= RUNS_BEFORE_IMPROVEMENT))
        list_add(&ledger->rises, move);
}

static void report_standing(const Ledger *ledger, Lasting *standing) {
    for (size_t i = 0; i < standing->count; i++)
        report(ledger, &standing->items[i], ledger->series->count);
    free(standing->items);
}

void changes_find(const Panel *panel, const Series *series, const Course *course, const Verdicts *verdicts,
                  size_t repaired_at, Signals *signals) {
    Ledger ledger = {.panel = panel, .series = series, .signals = signals};
    for (size_t i = 0; i < course->moves.count; i++) {
        Move move = course->moves.items[i];
        bool is_drivers =
            !move.is_gradual && drivers_explain(verdicts, series, move.start, move.to - move.from);
        if (move.to > move.from)
            enter_rise(&ledger, move, !is_drivers && move.start != repaired_at);
        else if (!is_drivers)
            enter_fall(&ledger, move);
    }
    report_standing(&ledger, &ledger.falls);
    report_standing(&ledger, &ledger.rises);
    for (size_t i = 0; i < course->dips.count; i++) {
        const Dip *dip = &course->dips.items[i];
        if (!drivers_explain(verdicts, series, dip->start, dip->slow - dip->normal))
            report(&ledger, &(Move){dip->start, dip->normal, dip->slow, dip->error, false}, dip->end);
    }
}
