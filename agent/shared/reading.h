/* A sample is a JSON object of one moment's readings. docs/health.md lists their names. Three more are only
 * for the agent's own use: `users` (processes that compute on the device), `busy_percent` and `total_bytes`.
 */
#pragma once

#include <jansson.h>
#include <math.h>

#include "agent/shared/result.h"
#include "common/text.h"

/* NAN if there is no such reading. */
static inline double sample_get(const json_t *sample, const char *name) {
    const json_t *reading = json_object_get(sample, name);
    return json_is_number(reading) ? json_number_value(reading) : NAN;
}

/* NAN is no reading, and changes nothing. */
static inline void sample_set(json_t *sample, const char *name, double value) {
    if (isfinite(value))
        json_object_set_new(sample, name, result_number(value));
}

/* NULL or a blank text is no reading. */
static inline void sample_set_text(json_t *sample, const char *name, const char *text) {
    json_t *clean = text_to_json(text ? text : "");
    if (json_string_length(clean) > 0)
        json_object_set(sample, name, clean);
    json_decref(clean);
}

/* `throttle` is an object of the reasons that can be read, each true or false. */
static inline void sample_set_throttle(json_t *sample, const char *reason, bool is_active) {
    if (!json_object_get(sample, "throttle"))
        json_object_set_new(sample, "throttle", json_object());
    json_t *reasons = json_object_get(sample, "throttle");
    json_object_set_new(reasons, reason,
                        json_boolean(is_active || json_is_true(json_object_get(reasons, reason))));
}
