#include <math.h>

#include "server/views/views.h"

json_t *view_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *view_fraction(double fraction) {
    return view_number(round(fraction * 1e5) / 1e5 + 0.0); /* adding 0 makes -0 positive */
}

json_t *view_metric(const Metric *metric, const char *description) {
    return json_pack("{ss si ss ss ss*}", "metric", metric->name, "method", metric->method, "unit",
                     metric->unit, "better", metric->lower_is_better ? "lower" : "higher", "description",
                     *description ? description : NULL);
}

json_t *view_list(json_t *items, size_t total, Paging paging) {
    bool has_more = paging.start < total && total - paging.start > paging.limit;
    return json_pack("{so so sI}", "items", items, "next",
                     has_more ? json_sprintf("%zu", paging.start + paging.limit) : json_null(), "total",
                     (json_int_t)total);
}

int view_order(double a, double b) {
    return isnan(a) || isnan(b) ? ORDER(!!isnan(a), !!isnan(b)) : ORDER(a, b);
}

double view_urgency(const Place *place) {
    return place_has_failed(place) ? -INFINITY : place->distance;
}
