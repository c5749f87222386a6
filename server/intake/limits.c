#include "server/intake/limits.h"

#include <math.h>
#include <string.h>

#include "common/documents/fields.h"

/* Of each of a run's descriptions. An agent's have under 50 fields, and under 2 KiB. See also
 * sql/functions/within_limits.sql. */
#define MOST_FIELDS 500
#define MOST_KIB 16

typedef struct {
    size_t fields;
    double bytes;
} Extent;

/* PostgreSQL writes a number with all of its zeros. Documents are only so deep, and it stops at the limit. */
static void measure(json_t *value, Extent *extent) { // NOLINT(misc-no-recursion)
    double number = fabs(json_number_value(value));
    const char *key = NULL;
    json_t *inner = NULL;
    extent->bytes += (double)json_string_length(value) + (number > 0 ? fabs(log10(number)) : 0);
    extent->fields += json_object_size(value) + json_array_size(value);
    if (extent->fields > MOST_FIELDS)
        return;
    json_object_foreach (value, key, inner) {
        extent->bytes += (double)strlen(key);
        measure(inner, extent);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        measure(json_array_get(value, i), extent);
}

bool limits_check(const json_t *fields, Error *error) {
    for (const char *const *name = NAMES("device", "context", "health"); *name; name++) {
        Extent extent = {0};
        measure(json_object_get(fields, *name), &extent);
        if (extent.fields > MOST_FIELDS)
            return fail_invalid(
                error, "%s: may have %d fields, where those inside others and the items of arrays count too",
                *name, MOST_FIELDS);
        if (extent.bytes > MOST_KIB * 1024)
            return fail_invalid(error, "%s: may have %d KiB of names and values", *name, MOST_KIB);
    }
    return true;
}
