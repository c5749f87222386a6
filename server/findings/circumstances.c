#include "server/findings/circumstances.h"

#include <math.h>

#include "common/text.h"
#include "server/analysis/readings.h"

#define MOST_CHANGES 8

/* Readings that differ in every run, and how far they must move to be worth naming. */
static const struct {
    const char *name;
    double by, by_fraction;
} GAUGES[] = {
    {"temperature_c", 8, 0},
    {"memory_temperature_c", 8, 0},
    {"clock_mhz", 0, 0.05},
    {"memory_clock_mhz", 0, 0.02},
    {"power_w", 0, 0.2},
    {"memory_share_percent", INFINITY, 0}, /* the effect, and never the cause */
    {"matrix_share_percent", INFINITY, 0},
    {"temperature_margin_c", INFINITY, 0},
    {"memory_temperature_margin_c", INFINITY, 0},
    {"boot_id", INFINITY, 0},
};

static json_t *as_text(const json_t *value) {
    if (json_is_string(value))
        return text_to_json(json_string_value(value));
    AUTO(Buffer) text = {0};
    for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        AUTO_FREE char *dumped = json_dumps(item, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        buffer_format(&text, "%s%s", i ? ", " : "", json_is_string(item) ? json_string_value(item) : dumped);
    }
    if (text.data && text_ends_with(text.data, ".0")) /* every number arrives as a real */
        text.data[text.size - 2] = '\0';
    return text_to_json(text.data ? text.data : "none");
}

static void add(json_t *changes, const char *what, const json_t *from, const json_t *to) {
    if (json_array_size(changes) < MOST_CHANGES)
        json_array_append_new(changes, json_pack("{so so so}", "what", text_to_json(what), "from",
                                                 as_text(from), "to", as_text(to)));
}

/* The run before against the first one affected, if the others bear it out. */
static bool has_moved(const json_t *before, const json_t *after, size_t gauge) {
    const char *name = GAUGES[gauge].name;
    double low = INFINITY, high = -INFINITY, now = readings_get(json_array_get(after, 0), name);
    for (size_t i = 0; i < json_array_size(before); i++) {
        low = fmin(low, readings_get(json_array_get(before, i), name));
        high = fmax(high, readings_get(json_array_get(before, i), name));
    }
    double least = GAUGES[gauge].by + GAUGES[gauge].by_fraction * fabs(high);
    return !isnan(readings_get(json_array_get(before, json_array_size(before) - 1), name)) &&
           (now >= high + least || now <= low - least);
}

static bool is_possible(const char *name, const json_t *value) {
    AUTO(json_t) *alone = json_pack("{sO}", name, value);
    return !readings_find_impossible(alone, &(double){0});
}

/* A setting counts if it changed once, within a run of the beginning. A job's number changes every time. */
static void compare_setting(const json_t *runs, size_t first_after, const char *name, json_t *changes) {
    const json_t *from = NULL, *to = NULL;
    size_t transitions = 0, at = 0;
    for (size_t i = 1; i < json_array_size(runs); i++) {
        const json_t *earlier = json_object_get(json_array_get(runs, i - 1), name);
        const json_t *later = json_object_get(json_array_get(runs, i), name);
        if (!earlier || !later || json_equal(earlier, later) || text_equal(json_string_value(earlier), ""))
            continue;
        transitions++;
        from = earlier, to = later, at = i;
    }
    if (transitions == 1 && at + 1 >= first_after && !json_is_object(to) && is_possible(name, from) &&
        is_possible(name, to))
        add(changes, name, from, to);
}

json_t *circumstances_compare(const json_t *before, const json_t *after) {
    json_t *changes = json_array();
    AUTO(json_t) *runs = json_array();
    json_t *value = NULL;
    const char *name = NULL;
    size_t count = json_array_size(before);
    json_array_extend(runs, (json_t *)before);
    json_array_extend(runs, (json_t *)after);
    json_object_foreach (json_array_get(after, 0), name, value) {
        size_t gauge = 0;
        while (gauge < COUNT_OF(GAUGES) && !text_equal(GAUGES[gauge].name, name))
            gauge++;
        if (gauge == COUNT_OF(GAUGES))
            compare_setting(runs, count, name, changes);
        else if (count > 0 && has_moved(before, after, gauge))
            add(changes, name, json_object_get(json_array_get(before, count - 1), name), value);
    }
    return changes;
}

const json_t *circumstances_find(const json_t *changes, const char *what) {
    for (size_t i = 0; i < json_array_size(changes); i++)
        if (text_equal(text_field(json_array_get(changes, i), "what"), what))
            return json_array_get(changes, i);
    return NULL;
}
