#include "agent/parent/run/run.h"

#include "agent/os/machine.h"
#include "common/documents/document.h"
#include "common/os/log.h"
#include "common/text.h"

void run_free(Run *run) {
    for (size_t i = 0; i < run->results.count; i++)
        result_free(&run->results.items[i]);
    free(run->results.items);
    free(run->disturbance);
    free(run->sensor_fault);
}

const Result *run_find_value(const Run *run, const char *metric) {
    for (const Result *result = run->results.items; result < run->results.items + run->results.count;
         result++)
        if (result->has_value && text_equal(result->metric->name, metric))
            return result;
    return NULL;
}

size_t run_count_unmeasured(const Run *run) {
    size_t count = 0;
    for (size_t i = 0; i < run->results.count; i++)
        count += result_status(&run->results.items[i]) > STATUS_UNSUPPORTED;
    return count;
}

bool run_is_out_of_action(const Run *run) {
    for (size_t i = 0; i < run->results.count; i++)
        if (run->results.items[i].reason == REASON_HUNG || run->results.items[i].reason == REASON_DRIVER)
            return true;
    return run->was_put_off;
}

/* Flat out, a sound card reaches its power cap. */
void run_join(Run *run, Run *later) {
    for (size_t i = 0; i < later->results.count; i++)
        list_add(&run->results, later->results.items[i]);
    later->results.count = 0;
    run->health.known_throttles |= later->health.known_throttles;
    run->health.active_throttles |= later->health.active_throttles & ~(1U << THROTTLE_POWER_CAP);
    if (!run->disturbance && !later->was_put_off)
        text_replace(&run->disturbance, later->disturbance);
    run->finished_at = later->finished_at;
}

void run_warn_of_failures(const Run *run) {
    for (const Result *result = run->results.items; result < run->results.items + run->results.count;
         result++)
        if (result_status(result) >= STATUS_FAILED)
            log_warning("%s failed %s: %s", run->device.uid, result->metric->name, result->message);
}

/* Takes over `value`. What is NULL or empty is left out. */
static void set(json_t *object, const char *name, json_t *value) {
    if (json_is_number(value) || json_string_length(value) || json_array_size(value) ||
        json_object_size(value))
        json_object_set(object, name, value);
    json_decref(value);
}

static json_t *describe_axis(const CurveAxis *axis) {
    return json_pack("{ss ss ss}", "label", axis->label, "unit", axis->unit, "scale",
                     axis->is_log ? "log" : "linear");
}

static json_t *describe_curve(const Result *result, size_t index) {
    static const char *const KINDS[] = {"line", "bars", "spans"};
    const Curve *curve = &result->curves.items[index];
    json_t *series = json_array();
    AUTO(json_t) *points_by_name = json_object();
    for (size_t i = 0; i < result->points.count; i++) {
        const CurvePoint *p = &result->points.items[i];
        if (p->curve != index)
            continue;
        if (!json_object_get(points_by_name, p->series.text)) {
            json_object_set_new(points_by_name, p->series.text, json_array());
            json_array_append_new(series, json_pack("{ss sO}", "name", p->series.text, "points",
                                                    json_object_get(points_by_name, p->series.text)));
        }
        json_array_append_new(
            json_object_get(points_by_name, p->series.text),
            json_pack("[oos*]",
                      curve->kind == CURVE_BARS ? json_string(p->label.text) : document_number(p->x),
                      document_number(p->y), curve->kind == CURVE_SPANS ? p->label.text : NULL));
    }
    return json_pack("{ss ss so so so}", "title", curve->title.text, "kind",
                     KINDS[min_u64(curve->kind, CURVE_SPANS)], "x", describe_axis(&curve->x), "y",
                     describe_axis(&curve->y), "series", series);
}

static void add_evidence(const Result *result, json_t *object) {
    const Sampling *sampling = &result->sampling;
    json_t *samples = json_array();
    for (size_t i = 0; i < result->samples.count; i++)
        json_array_append_new(samples, json_real(result->samples.items[i]));
    json_object_set_new(object, "value", json_real(result->value));
    if (result->samples.count >= STATS_LEAST_FOR_INTERVAL)
        json_object_update_new(object, json_pack("{sf sf sf}", "low", result->summary.low, "high",
                                                 result->summary.high, "spread", result->summary.spread));
    set(object, "samples", samples);
    if (sampling->stop)
        json_object_update_new(object, json_pack("{ss ss s{sI sb} sI}", "stopped", STOP_NAMES[sampling->stop],
                                                 "timer", sampling->by_events ? "events" : "host", "warm_up",
                                                 "launches", (json_int_t)sampling->warm_up_launches,
                                                 "settled", sampling->has_settled, "launches_per_sample",
                                                 (json_int_t)sampling->launches_per_sample));
    if (sampling->cold_by_host > 0)
        set(object, "cold",
            json_pack("{sf so*}", "by_host", sampling->cold_by_host, "by_events",
                      sampling->cold_by_events > 0 ? json_real(sampling->cold_by_events) : NULL));
    if (result->tuning.is_tuned) {
        json_t *tuning = tuning_to_json(&result->tuning);
        json_object_set_new(tuning, "cached", json_boolean(result->tuning.is_cached));
        if (result->tuning.is_inherited)
            json_object_set_new(tuning, "inherited", json_true());
        set(object, "tuning", tuning);
    }
}

static json_t *describe_mismatches(const Result *result) {
    json_t *items = json_array();
    for (const Mismatch *m = result->mismatches.items;
         m < result->mismatches.items + result->mismatches.count; m++) {
        json_t *item = json_pack("{sf ss sI}", "at_s", round(1000 * m->at_s) / 1000, "phase",
                                 PHASE_NAMES[m->phase], "count", (json_int_t)m->count);
        if (m->kind != PLACE_UNKNOWN)
            json_object_update_new(item,
                                   json_pack("{sI sI sI}", m->kind == PLACE_ADDRESS ? "address" : "work_item",
                                             (json_int_t)m->place, "found", (json_int_t)m->found, "expected",
                                             (json_int_t)m->expected));
        set(item, "compute_unit", m->unit ? json_integer(m->unit - 1) : NULL);
        set(item, "pattern", text_to_json(m->pattern.text));
        json_array_append_new(items, item);
    }
    return items;
}

static void add_explanations(const Result *result, json_t *object) {
    json_t *notes = json_array(), *facts = json_object(), *curves = json_array(), *advice = json_array();
    for (size_t i = 0; i < result->notes.count; i++)
        json_array_append_new(notes, text_to_json(result->notes.items[i].text));
    for (size_t i = 0; i < result->facts.count; i++)
        json_object_set_new(facts, result->facts.items[i].name.text,
                            document_number(result->facts.items[i].value));
    for (size_t i = 0; i < result->curves.count; i++)
        json_array_append_new(curves, describe_curve(result, i));
    for (const Advice *a = result->advice.items; a < result->advice.items + result->advice.count; a++)
        json_array_append_new(advice, json_pack("{ss ss sb sf}", "job", a->job.text, "local", a->local.text,
                                                "padded", a->is_padded, "gain", a->gain));
    set(object, "buffer_bytes", result->buffer_bytes ? document_number((double)result->buffer_bytes) : NULL);
    set(object, "verdict", json_string(result->verdict.text));
    set(object, "instruction", text_to_json(result->instruction.text));
    set(object, "notes", notes);
    set(object, "facts", facts);
    set(object, "curves", curves);
    set(object, "advice", advice);
    set(object, "mismatches", describe_mismatches(result));
}

static json_t *describe_result(const Result *result) {
    const Metric *metric = result->metric;
    json_t *object =
        json_pack("{ss si ss ss ss ss ss ss* so*}", "metric", metric->name, "method", result_method(result),
                  "area", AREA_NAMES[metric->area], "unit", metric->unit, "better",
                  metric->better == LOWER_IS_BETTER ? "lower" : "higher", "description", metric->description,
                  "status", STATUS_NAMES[result_status(result)], "reason_code", REASON_CODES[result->reason],
                  "reason", result->reason ? text_to_json(result->message) : NULL);
    if (result->has_value)
        add_evidence(result, object);
    add_explanations(result, object);
    return object;
}

char *run_serialise(const Run *run) {
    Machine machine = machine_describe();
    json_t *context = json_pack(
        "{ss so so so so ss* ss so* so*}", "agent", CLFLEET_VERSION, "os", text_to_json(machine.os), "kernel",
        text_to_json(machine.kernel), "architecture", text_to_json(machine.architecture), "hostname",
        text_to_json(machine.hostname), "boot_id", *machine.boot_id ? machine.boot_id : NULL, "profile",
        run->is_burn ? "burn" : run->profile->name, "together",
        run->together > 1 ? document_number((double)run->together) : NULL, "side_by_side",
        run->side_by_side > 1 ? document_number((double)run->side_by_side) : NULL);
    AUTO(json_t) *document =
        json_pack("{ss si ss ss ss ss so so}", "kind", "run", "format", DOCUMENT_FORMAT, "id", run->id.text,
                  "started_at", run->started_at.text, "finished_at", run->finished_at.text, "trigger",
                  run->trigger, "context", context, "device", device_info_to_json(&run->device));
    json_t *results = json_array();
    for (size_t i = 0; i < run->results.count; i++)
        json_array_append_new(results, describe_result(&run->results.items[i]));
    set(document, "health", reading_to_json(&run->health));
    set(document, "disturbed", json_string(run->disturbance));
    set(document, "results", results);
    return document_serialise(document);
}
