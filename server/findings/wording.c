#include "server/findings/wording.h"

#include <math.h>
#include <stdio.h>

#include "common/faults.h"
#include "common/text.h"

#define RUNS_FOR_STRONG 5
#define METRICS_OF_PATTERN 4
#define VALUES_OF_TRAIT 4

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
    if (signal_is_of_host(lead) && lead->shape != SHAPE_VANISHED && finding->hosts == 1)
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

static bool is_failed_burn(const Signal *signal) {
    return signal->kind == KIND_FAILURE && metric_is_of_burn(signal->metric);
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
        [SHAPE_ECC_CORRECTED] = "a burst of corrected ECC errors",
        [SHAPE_SENSOR] = "a sensor gives an impossible value",
        [SHAPE_SHARED_KEY] = "two machines share its key",
        [SHAPE_HOT] = "at its temperature limit",
        [SHAPE_NVLINK] = "NVLinks are down",
    };
    if (is_failed_burn(lead))
        buffer_append_text(text, lead->failure == FAILURE_WRONG     ? "wrong results in a burn"
                                 : lead->failure == FAILURE_TIMEOUT ? "hung in a burn"
                                                                    : "failed a burn");
    else if (lead->shape == SHAPE_FLAG)
        buffer_append_text(text, faults_find_flag(lead->metric)->what);
    else if (lead->shape == SHAPE_RISE)
        buffer_format(text, "new %s", faults_find_counter(lead->metric)->what);
    else if (lead->failure == FAILURE_WRONG)
        buffer_append_text(text, "wrong results in");
    else if (lead->shape == SHAPE_BELOW_LIMIT && lead->area == AREA_MATRIX)
        buffer_append_text(text, "matrix units far below their limit");
    else if (PLAIN[lead->shape])
        buffer_append_text(text, PLAIN[lead->shape]);
    else if (lead->shape == SHAPE_MISSING)
        buffer_format(text, "%.0f of %s, where similar hosts have %.0f", lead->value, lead->device->model,
                      lead->reference);
    else if (lead->kind == KIND_OUTLIER)
        buffer_format(text, "%s%s slower than the %s in", up_to, size.text,
                      lead->shape == SHAPE_REFERENCE ? "reference" : "cohort");
    else if (lead->shape == SHAPE_TWO_SPEEDS)
        buffer_format(text, "two speeds, %s%s apart, in", up_to, size.text);
    else
        buffer_format(text, "%s %s%s %s in", lead->shape == SHAPE_DRIFT ? "drifted" : "became", up_to,
                      size.text, way);
}

char *wording_title(const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    Buffer text = {0};
    if (lead->kind == KIND_PATTERN) {
        buffer_format(&text, "%s: its devices fall into groups that differ in", lead->device->model);
    } else if (lead->kind == KIND_DRIVER_REGRESSION) {
        buffer_format(&text, "Driver %s makes %s %s slower than %s in", lead->driver_to, lead->device->model,
                      percent(-lead->change).text, lead->driver_from);
    } else {
        append_subject(&text, finding);
        buffer_append_text(&text, ": ");
        append_predicate(&text, finding);
    }
    if (is_failed_burn(lead))
        return text.data;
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
        buffer_format(text,
                      "It slows %zu device%s. Each was compared with its own earlier runs, and with %zu "
                      "device%s on days when their driver did not change: ",
                      finding->devices, text_plural(finding->devices), lead->peers, text_plural(lead->peers));
        append_change(text, lead);
        buffer_append_text(text, ".");
        return;
    }
    buffer_format(text, "It reads %s %s against %s ", number(lead->value).text, lead->unit,
                  number(lead->reference).text);
    if (lead->shape == SHAPE_REFERENCE)
        buffer_append_text(text, "for the pinned reference: ");
    else if (lead->kind == KIND_OUTLIER)
        buffer_format(text, "for a cohort of %zu: ", lead->peers);
    else
        buffer_append_text(text, lead->shape == SHAPE_TWO_SPEEDS ? "at other times: " : "before: ");
    append_change(text, lead);
    buffer_format(text, ", over %zu run%s.", lead->runs, text_plural(lead->runs));
}

/* Such as " They have part_number 692-001.", for the members in the metric of `first`. */
static void append_trait(Buffer *text, const Finding *finding, const Signal *first) {
    AUTO(json_t) *values = json_object();
    for (const Member *member = finding->members; member < finding->members + finding->count; member++) {
        const Signal *signal = &member->signal;
        if (!*first->trait || !text_equal(signal->metric, first->metric) ||
            !text_equal(signal->trait, first->trait) || json_object_get(values, signal->trait_value))
            continue;
        if (json_object_size(values) == 0)
            buffer_format(text, " What sets %s apart is %s %s", finding->devices > 1 ? "them" : "it",
                          first->trait, signal->trait_value);
        else if (json_object_size(values) <= VALUES_OF_TRAIT)
            buffer_format(text, ", %s",
                          json_object_size(values) < VALUES_OF_TRAIT ? signal->trait_value : "and others");
        json_object_set_new_nocheck(values, signal->trait_value, json_null());
    }
    buffer_append_text(text, json_object_size(values) ? "." : "");
}

static void append_group(Buffer *text, const Finding *finding, const Signal *first) {
    double low = INFINITY, high = -INFINITY;
    size_t devices = 0;
    for (const Member *member = finding->members; member < finding->members + finding->count; member++) {
        if (!text_equal(member->signal.metric, first->metric))
            continue;
        low = fmin(low, member->signal.value);
        high = fmax(high, member->signal.value);
        devices++;
    }
    buffer_format(text, "%sIn %s, %zu devices read %s", text->size ? " " : "", first->metric, devices,
                  number(low).text);
    if (!text_equal(number(low).text, number(high).text))
        buffer_format(text, " to %s", number(high).text);
    buffer_format(text, " %s against %s.", first->unit, number(first->reference).text);
    append_trait(text, finding, first);
}

static char *describe_pattern(const Finding *finding) {
    AUTO(json_t) *told = json_object();
    Buffer text = {0};
    bool has_trait = false;
    for (const Member *member = finding->members; member < finding->members + finding->count; member++) {
        has_trait |= *member->signal.trait != '\0';
        if (json_object_size(told) == METRICS_OF_PATTERN || json_object_get(told, member->signal.metric))
            continue;
        json_object_set_new_nocheck(told, member->signal.metric, json_null());
        append_group(&text, finding, &member->signal);
    }
    buffer_append_text(
        &text, has_trait ? "" : " No recorded part number, firmware, slot or label tells the groups apart.");
    return text.data;
}

static void append_health(Buffer *text, const Signal *lead) {
    if (lead->shape == SHAPE_THROTTLE)
        buffer_format(text, "It was held back by heat or by the hardware in %zu run%s.", lead->runs,
                      text_plural(lead->runs));
    else if (lead->shape == SHAPE_BELOW_LIMIT && lead->area == AREA_MATRIX)
        buffer_format(text,
                      "Its slowest matrix metric reaches %.0f%% of what its design and clock allow; a "
                      "healthy card reaches over %.0f%%.",
                      lead->value, lead->reference);
    else if (lead->shape == SHAPE_BELOW_LIMIT)
        buffer_format(text,
                      "memory.read reaches %.0f%% of what the memory's clock and bus allow; a healthy card "
                      "reaches over %.0f%%.",
                      lead->value, lead->reference);
    else if (lead->shape == SHAPE_ECC_CORRECTED)
        buffer_format(text, "Its count of corrected errors rose by up to %s a day.",
                      number(lead->value).text);
    else if (lead->shape == SHAPE_RISE)
        buffer_format(text,
                      faults_find_counter(lead->metric)->burst > 1 ? "Its count of %s rose by up to %s a day."
                                                                   : "Its count of %s rose by %s.",
                      faults_find_counter(lead->metric)->what, number(lead->value).text);
    else if (lead->shape == SHAPE_FLAG)
        buffer_format(text, "Its driver said in %zu run%s that it %s.", lead->runs, text_plural(lead->runs),
                      faults_find_flag(lead->metric)->what);
    else if (lead->shape == SHAPE_HOT)
        buffer_format(text, "%s reached the highest temperature meant for it%s.",
                      text_starts_with(lead->metric, HEALTH_PREFIX "memory") ? "Its memory" : "Its chip",
                      lead->value < 0 ? ", and passed it" : "");
    else if (lead->shape == SHAPE_NVLINK)
        buffer_format(text, "%.0f of its NVLinks are up, where it or its siblings have had %.0f.",
                      lead->value, lead->reference);
    else if (lead->shape == SHAPE_SENSOR)
        buffer_format(text, "%s reads %s.", lead->trait, number(lead->value).text);
    else if (lead->shape == SHAPE_MISSING)
        buffer_format(text,
                      "It has never reported more than %.0f, and %zu other hosts with this model have %.0f.",
                      lead->value, lead->peers, lead->reference);
    else if (lead->shape == SHAPE_SHARED_KEY && text_equal(lead->trait, "pci_address"))
        buffer_format(text, "Two different cards report in turns from the PCI address %s.",
                      lead->trait_value);
    else if (lead->shape == SHAPE_SHARED_KEY)
        buffer_format(text, "Runs with the %s %s come in turns with runs that have another.", lead->trait,
                      lead->trait_value);
    else
        buffer_format(text, "%s reads %s and should read %s.", lead->metric, number(lead->value).text,
                      number(lead->reference).text);
}

static void append_facts(Buffer *text, const Finding *finding, const char *reason) {
    const Signal *lead = finding_lead(finding);
    if (is_failed_burn(lead))
        buffer_format(text, "The agent said: %s", reason);
    else if (lead->kind == KIND_FAILURE)
        buffer_format(text, "It gave no result in %zu run%s. %s: %s", lead->runs, text_plural(lead->runs),
                      metric_is_of_tool(lead->metric) ? "The reason" : "The agent said", reason);
    else if (lead->kind == KIND_HEALTH)
        append_health(text, lead);
    else if (lead->kind == KIND_SILENT && isnan(lead->reference))
        buffer_format(text, "It has sent no run for over a week after %.10s.",
                      clock_format(lead->since).text);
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
        return lead->kind == KIND_OUTLIER ? "there are few devices like it to compare with"
                                          : "there are only two runs from before";
    return lead->is_confirmed ? NULL : "it needs another run to confirm it";
}

char *wording_evidence(const Finding *finding, const json_t *changes, const char *reason, const char *clue) {
    const Signal *lead = finding_lead(finding);
    Buffer text = {0};
    if (lead->kind == KIND_PATTERN)
        return describe_pattern(finding);
    if (finding->count > 1 && lead->kind != KIND_DRIVER_REGRESSION && lead->kind != KIND_SILENT)
        buffer_format(&text, "The worst is %s %s, in %s. ", lead->device->host, lead->device->uid,
                      lead->metric);
    append_facts(&text, finding, reason);
    if (lead->kind == KIND_OUTLIER)
        append_trait(&text, finding, lead);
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
