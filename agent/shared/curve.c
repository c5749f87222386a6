#include "agent/shared/curve.h"

#include "agent/shared/result.h"
#include "common/text.h"

static json_t *describe_axis(CurveAxis axis) {
    return json_pack("{ss ss ss}", "label", axis.label, "unit", axis.unit, "scale",
                     axis.is_log ? "log" : "linear");
}

json_t *curve_add(json_t *result, const char *kind, const char *title, CurveAxis x, CurveAxis y) {
    json_t *curve = json_pack("{ss ss so so s[]}", "title", title, "kind", kind, "x", describe_axis(x), "y",
                              describe_axis(y), "series");
    if (!json_object_get(result, "curves"))
        json_object_set_new(result, "curves", json_array());
    json_array_append_new(json_object_get(result, "curves"), curve);
    return curve;
}

/* Takes over `point`. */
static void append(json_t *curve, const char *name, json_t *point) {
    json_t *all = json_object_get(curve, "series");
    size_t index = 0;
    while (index < json_array_size(all) && !text_equal(text_field(json_array_get(all, index), "name"), name))
        index++;
    if (index == json_array_size(all))
        json_array_append_new(all, json_pack("{ss s[]}", "name", name, "points"));
    json_array_append_new(json_object_get(json_array_get(all, index), "points"), point);
}

void curve_point(json_t *curve, const char *series, double x, double y) {
    append(curve, series, json_pack("[oo]", result_number(x), result_number(y)));
}

void curve_bar(json_t *curve, const char *series, const char *label, double y) {
    append(curve, series, json_pack("[so]", label, result_number(y)));
}

void curve_span(json_t *curve, const char *series, double start, double end, const char *label) {
    append(curve, series, json_pack("[oos]", result_number(start), result_number(end), label));
}
