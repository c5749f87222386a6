#include "server/findings/wording.h"

#include <math.h>
#include <stdio.h>

#include "common/text.h"

#define RUNS_FOR_STRONG 5

typedef struct {
    char text[32];
} Figure;

static Figure percent(double fraction) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.1f%%", 100 * fraction);
    return figure;
}

/* Four digits, without an exponent where one can be avoided. */
static Figure number(double value) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, value >= 1000 && value < 1e15 ? "%.0f" : "%.4g", value);
    return figure;
}

static void append_subject(Buffer *text, const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    if (lead->shape == SHAPE_HOST_SILENT && finding->hosts == 1)
        buffer_append_text(text, lead->device->host);
    else if (lead->shape == SHAPE_HOST_SILENT)
        buffer_format(text, "%zu hosts", finding->hosts);
    else if (finding->devices == 1)
        buffer_format(text, "%s %s", lead->device->host, lead->device->uid);
    else if (finding->hosts == 1)
        buffer_format(text, "%zu devices of %s", finding->devices, lead->device->host);
    else
        buffer_format(text, "%zu devices on %zu hosts", finding->devices, finding->hosts);
}

static void append_predicate(Buffer *text, const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    Figure size = percent(fabs(lead->change));
    const char *up_to = finding->count > 1 ? "up to " : "", *way = lead->change < 0 ? "slower" : "faster";
    static const char *const PLAIN[SHAPE_COUNT] = {
        [SHAPE_NOISY] = "much noisier than the cohort in",
        [SHAPE_FAILED] = "failed",
        [SHAPE_TIMEOUT] = "timed out in",
        [SHAPE_ECC] = "uncorrected ECC errors",
        [SHAPE_LINK] = "PCIe link below its maximum",
        [SHAPE_THROTTLE] = "throttled",
        [SHAPE_HOST_SILENT] = "stopped reporting",
        [SHAPE_VANISHED] = "vanished",
        [SHAPE_BELOW_LIMIT] = "memory far below its limit",
    };
    if (PLAIN[lead->shape])
        buffer_append_text(text, PLAIN[lead->shape]);
    else if (lead->shape == SHAPE_LEVEL)
        buffer_format(text, "%s%s slower than the cohort in", up_to, size.text);
    else if (lead->shape == SHAPE_TWO_SPEEDS)
        buffer_format(text, "two speeds, %s%s apart, in", up_to, size.text);
    else
        buffer_format(text, "%s %s%s %s in", lead->shape == SHAPE_DRIFT ? "drifted" : "became", up_to,
                      size.text, way);
}

char *wording_title(const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    Buffer text = {0};
    if (lead->kind == KIND_DRIVER_REGRESSION) {
        buffer_format(&text, "Driver %s makes %s %s slower than %s in", lead->driver_to, lead->device->model,
                      percent(-lead->change).text, lead->driver_from);
    } else {
        append_subject(&text, finding);
        buffer_append_text(&text, ": ");
        append_predicate(&text, finding);
    }
    if (lead->kind != KIND_HEALTH && lead->kind != KIND_SILENT)
        buffer_format(&text, " %s", lead->metric);
    if (lead->kind != KIND_HEALTH && finding->metrics > 1)
        buffer_format(&text, " and %zu more metric%s", finding->metrics - 1,
                      text_plural(finding->metrics - 1));
    return text.data;
}

static void append_change(Buffer *text, const Signal *lead) {
    buffer_format(text, "%s in speed (95%% interval %s to %s)", percent(lead->change).text,
                  percent(lead->low).text, percent(lead->high).text);
}

static void append_speed(Buffer *text, const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    if (lead->kind == KIND_DRIVER_REGRESSION) {
        buffer_format(text, "%zu device%s moved, each compared with itself and corrected by %zu control%s: ",
                      finding->devices, text_plural(finding->devices), lead->peers, text_plural(lead->peers));
        append_change(text, lead);
        buffer_append_text(text, ".");
        return;
    }
    buffer_format(text, "It reads %s %s against %s ", number(lead->value).text, lead->unit,
                  number(lead->reference).text);
    if (lead->shape == SHAPE_LEVEL)
        buffer_format(text, "for a cohort of %zu: ", lead->peers);
    else
        buffer_append_text(text, lead->shape == SHAPE_TWO_SPEEDS ? "at other times: " : "before: ");
    append_change(text, lead);
    buffer_format(text, ", over %zu run%s.", lead->runs, text_plural(lead->runs));
}

static void append_facts(Buffer *text, const Finding *finding, const char *reason) {
    const Signal *lead = finding_lead(finding);
    if (lead->kind == KIND_FAILURE)
        buffer_format(text, "No result in %zu run%s. The agent said: %s", lead->runs, text_plural(lead->runs),
                      reason);
    else if (lead->shape == SHAPE_THROTTLE)
        buffer_format(text, "It was held back by heat or by the hardware in %zu run%s.", lead->runs,
                      text_plural(lead->runs));
    else if (lead->shape == SHAPE_BELOW_LIMIT)
        buffer_format(text,
                      "memory.read reaches %.0f%% of what the memory's clock and bus allow; a sound card "
                      "passes %.0f%%.",
                      lead->value, lead->reference);
    else if (lead->kind == KIND_HEALTH)
        buffer_format(text, "%s reads %s and should read %s.", lead->metric, number(lead->value).text,
                      number(lead->reference).text);
    else if (lead->kind == KIND_SILENT && isnan(lead->reference))
        buffer_format(text, "No run for over a week after %.10s.", clock_format(lead->since).text);
    else if (lead->kind == KIND_SILENT)
        buffer_format(text, "It ran about every %.0f h until %.10s.", lead->reference,
                      clock_format(lead->since).text);
    else if (lead->shape == SHAPE_NOISY)
        buffer_format(text, "It varies by %s from run to run, and its siblings by %.2g%%.",
                      percent(lead->value / 100).text, lead->reference);
    else
        append_speed(text, finding);
}

static const char *weakness_of(const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    if (lead->is_weak && lead->kind == KIND_DRIVER_REGRESSION)
        return lead->peers ? "all that moved are on one host"
                           : "no device stayed, so another cause on the same days is not ruled out";
    if (lead->is_weak)
        return lead->kind == KIND_OUTLIER ? "there are few devices like it, on its driver, to compare with"
                                          : "there are only two runs from before";
    return lead->is_confirmed ? NULL : "it needs another run to confirm it";
}

char *wording_evidence(const Finding *finding, const json_t *changes, const char *reason, const char *clue) {
    const Signal *lead = finding_lead(finding);
    Buffer text = {0};
    if (finding->count > 1 && lead->kind != KIND_DRIVER_REGRESSION && lead->kind != KIND_SILENT)
        buffer_format(&text, "Worst is %s %s, in %s. ", lead->device->host, lead->device->uid, lead->metric);
    append_facts(&text, finding, reason);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        buffer_format(&text, "%s %s went from %s to %s%s", i ? "" : " At that moment",
                      text_field(change, "what"), text_field(change, "from"), text_field(change, "to"),
                      i + 1 < json_array_size(changes) ? ";" : ".");
    }
    if (clue)
        buffer_format(&text, " Under load, %s.", clue);
    if (weakness_of(finding))
        buffer_format(&text, " The evidence is weak: %s.", weakness_of(finding));
    return text.data;
}

const char *wording_strength(const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    if (weakness_of(finding))
        return "weak";
    return lead->runs >= RUNS_FOR_STRONG || finding->hosts > 1 || isnan(lead->change) ? "strong" : "moderate";
}
