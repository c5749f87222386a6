#include "server/import/clpeak.h"

#include <ctype.h>
#include <string.h>

#include "common/units.h"
#include "server/import/numbers.h"

/* Above any link between a host and a device. Where memory is shared, mapping copies nothing and clpeak times
 * that. */
#define MOST_MAPPING_GB_PER_S 500

static const struct {
    const char *theirs, *ours;
    double scale;
} UNITS[] = {
    {"gbps", "GB/s", 1},   {"gflops", "GFLOP/s", 1}, {"tflops", "GFLOP/s", 1000},
    {"giops", "GOP/s", 1}, {"gops", "GOP/s", 1},     {"tops", "GOP/s", 1000},
    {"us", "us", 1},       {"ns", "ns", 1},
};

static char *metric_name(const char *test, const char *label) {
    Buffer name = {0};
    buffer_append_text(&name, "clpeak.");
    origin_append_slug(&name, test, '_');
    buffer_append_text(&name, *label ? "." : "");
    origin_append_slug(&name, label, '_');
    return name.data;
}

void clpeak_skip(Clpeak *clpeak, const char *test, const char *label, const char *reason, size_t line) {
    AUTO_FREE char *metric = metric_name(test, label),
                   *where = line ? text_format("line %zu: ", line) : text_copy("");
    texts_add(&clpeak->batch->skipped, text_format("%sskipped %s: %s", where, metric, reason));
}

static bool read_figure(const char *unit, const char *value, ClpeakFigure *figure, Error *error) {
    size_t i = 0;
    while (i < COUNT_OF(UNITS) && strcasecmp(unit, UNITS[i].theirs) != 0)
        i++;
    if (i == COUNT_OF(UNITS))
        return fail_invalid(error, "the unit '%s' is not known", unit);
    if (!numbers_read(value, '.', &figure->value, error))
        return false;
    figure->value *= UNITS[i].scale;
    if (figure->value == 0 || figure->value > 1e30)
        return fail_invalid(error, "'%s' is not a valid measurement", value);
    if ((text_ends_with(figure->metric, ".enqueuemapbuffer") ||
         text_ends_with(figure->metric, ".enqueueunmap")) &&
        figure->value > MOST_MAPPING_GB_PER_S)
        return fail_invalid(error, "%s GB/s means that nothing was copied", value);
    /* The XML of clpeak 1 has "gflops" for integers too. */
    figure->unit = text_copy(text_starts_with(figure->metric, "clpeak.integer_") ? "GOP/s" : UNITS[i].ours);
    return true;
}

void clpeak_add_figure(Clpeak *clpeak, const char *test, const char *label, const char *unit,
                       const char *value, size_t line) {
    ClpeakFigure figure = {.metric = metric_name(test, label), .line = line};
    Error error;
    if (read_figure(unit, value, &figure, &error)) {
        list_add(&clpeak->figures, figure);
        return;
    }
    clpeak_skip(clpeak, test, label, error.message, line);
    free(figure.metric);
}

void clpeak_set_driver(Clpeak *clpeak, const char *driver) {
    free(clpeak->driver);
    clpeak->driver = text_clean(driver);
}

void clpeak_set_property(Clpeak *clpeak, const char *name, const char *value) {
    if (strcasecmp(name, "Compute units") == 0 &&
        !text_to_number(value, 1, INT32_MAX, &clpeak->compute_units))
        clpeak->compute_units = 0;
}

/* clpeak gives no serial number, so a device is its name and its place among its twins. */
static char *name_device(Clpeak *clpeak) {
    Buffer uid = {0};
    buffer_append_text(&uid, "");
    origin_append_slug(&uid, clpeak->model, '-');
    char *name = text_format("%s\n%s", clpeak->platform, uid.data);
    size_t twins = 0;
    for (size_t i = 0; i < clpeak->seen.count; i++)
        twins += text_equal(clpeak->seen.items[i], name);
    texts_add(&clpeak->seen, name);
    buffer_format(&uid, "-%zu", twins);
    return uid.data;
}

static Digest identify(const Clpeak *clpeak) {
    AUTO(Buffer) all = {0};
    buffer_append_text(&all, clpeak->driver);
    for (size_t i = 0; i < clpeak->figures.count; i++)
        buffer_format(&all, "\n%s %.9g", clpeak->figures.items[i].metric, clpeak->figures.items[i].value);
    return origin_identify(clpeak->origin, all.data);
}

static bool add_device(Clpeak *clpeak, Error *error) {
    AUTO_FREE char *uid = name_device(clpeak);
    Digest identity = identify(clpeak);
    BatchRun run = {.device = {clpeak->origin->host, uid, clpeak->platform},
                    .model = clpeak->model,
                    .driver = clpeak->driver,
                    .compute_units = clpeak->compute_units,
                    .time = clpeak->origin->time,
                    .identity = identity.hex,
                    .line = clpeak->line};
    size_t number = 0;
    bool ok = clpeak->figures.count == 0 || batch_add_run(clpeak->batch, run, &number, error);
    for (size_t i = 0; ok && i < clpeak->figures.count; i++) {
        const ClpeakFigure *figure = &clpeak->figures.items[i];
        BatchSeries series = {.metric = figure->metric,
                              .unit = figure->unit,
                              .method = clpeak->method,
                              .is_lower_better = unit_is_lower_better(figure->unit),
                              .line = figure->line};
        ok = batch_add_value(clpeak->batch, number, series, figure->value, error);
    }
    return ok || fail_within(error, "the device '%s'", clpeak->model);
}

static void forget_device(Clpeak *clpeak) {
    for (size_t i = 0; i < clpeak->figures.count; i++) {
        free(clpeak->figures.items[i].metric);
        free(clpeak->figures.items[i].unit);
    }
    clpeak->figures.count = 0;
    free(clpeak->platform);
    free(clpeak->model);
    free(clpeak->driver);
}

bool clpeak_start_device(Clpeak *clpeak, const char *platform, const char *model, size_t line, Error *error) {
    if (clpeak->has_device && !add_device(clpeak, error))
        return false;
    forget_device(clpeak);
    clpeak->platform = text_clean(platform);
    clpeak->model = text_clean(model);
    clpeak->driver = text_copy("");
    clpeak->compute_units = 0;
    clpeak->line = line;
    clpeak->has_device = true;
    return true;
}

bool clpeak_finish(Clpeak *clpeak, bool ok, Error *error) {
    ok = ok && (!clpeak->has_device || add_device(clpeak, error));
    forget_device(clpeak);
    free(clpeak->figures.items);
    texts_free(&clpeak->seen);
    return ok;
}
