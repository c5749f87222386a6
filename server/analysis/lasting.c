#include "server/analysis/lasting.h"

#include <math.h>

#include "server/analysis/course.h"
#include "server/analysis/levels.h"
#include "server/analysis/traits.h"

#define SHARE_OF_THRESHOLD 0.5
#define RUNS_COMPARED 20
#define RECENT_RUNS 5
#define RUNS_TO_RECOVER 3
#define RECOVERY_SIGMAS 2

static double typical(const Series *series, size_t start, size_t end, size_t most) {
    size_t count = min_u64(end - start, most);
    return levels_typical(series->values + end - count, count, series->noise);
}

/* Whether this pass has said what became of it. A later step, or a driver's share, is another matter. */
static bool is_settled(const Series *series, const Signal *earlier, Signal *signal) {
    if (!signal_is_slowness(signal) || signal->since > earlier->last || signal->last < earlier->since)
        return false;
    if (signal->until && !series->replaced_at &&
        series->count - series_find(series, signal->until) < RUNS_TO_RECOVER)
        signal->until = 0;
    signal->is_confirmed = true;
    signal->is_routine = false;
    return true;
}

void lasting_keep(const Panel *panel, const Series *series, const Standing *standing, const Signal *earlier,
                  Signals *signals, size_t start, size_t end) {
    size_t first = series_find(series, earlier->since), runs = series->count - first;
    /* If runs have been put in or taken out, it was found in another history. */
    if (series->replaced_at || runs == 0 || series->times[first] != earlier->since ||
        series_find(series, earlier->last + 1) - first != earlier->runs)
        return;
    bool is_known = false, is_outlier = earlier->kind == KIND_OUTLIER;
    for (size_t i = start; i < end; i++)
        is_known |= is_settled(series, earlier, &signals->items[i]);
    if (is_known || (is_outlier ? !standing->is_judged : first == 0))
        return;
    size_t before = min_u64(first, RUNS_COMPARED), after = min_u64(runs, RUNS_COMPARED);
    double normal = is_outlier ? standing->reference : typical(series, 0, first, RUNS_COMPARED);
    double threshold = is_outlier ? standing->threshold
                                  : course_least_step(panel, series->noise, RUNS_COMPARED, RUNS_COMPARED);
    double level = typical(series, first, series->count, RUNS_COMPARED),
           recent = typical(series, first, series->count, RECENT_RUNS);
    bool has_recovered =
        normal - recent < (normal - level) / 4 && recent - level > RECOVERY_SIGMAS * series->noise;
    if (normal - level < SHARE_OF_THRESHOLD * threshold || has_recovered)
        return;
    Signal signal = signal_on_runs(earlier->kind, earlier->shape, panel, series, first, series->count);
    double error = hypot(series->noise / sqrt((double)after),
                         is_outlier ? standing->reference_error : series->noise / sqrt((double)before));
    signal_set_levels(&signal, &panel->metric, level + series->driver_offset, normal + series->driver_offset,
                      hypot(error, panel->wander));
    signal.is_weak = earlier->is_weak;
    if (is_outlier) {
        signal.shape = standing->shape;
        signal.peers = standing->peers;
        signal.trait = standing->trait ? standing->trait : "";
        signal.trait_value = trait_value(series->device, signal.trait);
    }
    list_add(signals, signal);
}
