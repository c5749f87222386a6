#include "agent/worker/harness/tuning_cache.h"

#include <inttypes.h>
#include <string.h>

#include "common/documents/document.h"
#include "common/documents/signing.h"
#include "common/os/files.h"
#include "common/os/log.h"

#define RATE "won at" /* no axis can have this name */

char *tuning_cache_path(const char *folder, const DeviceInfo *device, const char *source, const char *kernel,
                        uint64_t size) {
    AUTO_FREE char *key =
        text_format("%s\n%s\n%s\n%s\n%" PRIu64 "\n%" PRIu64 "\n%s", device->uid, device->model,
                    device->platform, device->driver, device->compute_units, size, source);
    return text_format("%s/%s-%.16s.json", folder, kernel, digest_of(key, strlen(key)).hex);
}

/* Finds the value of one axis that the object names. */
static bool find_value(const Space *space, size_t axis, const json_t *object, Shape *shape) {
    for (size_t i = 0; i < space->axes[axis].count; i++) {
        shape->values[axis] = space->axes[axis].values[i];
        const Tuning tuning = shape_describe(space, shape);
        const char *word = tuning.axes[axis].word.text;
        const json_t *given = json_object_get(object, tuning.axes[axis].name.text);
        if (*word ? text_equal(json_string_value(given), word)
                  : json_is_integer(given) && json_integer_value(given) == shape->values[axis])
            return true;
    }
    return false;
}

bool tuning_cache_load(const char *path, const Space *space, Winner *winner) {
    Shape *shape = &winner->shape;
    AUTO(json_t) *object = json_load_file(path, 0, NULL);
    json_int_t local = json_integer_value(json_object_get(object, "local"));
    bool found = json_is_object(object) &&
                 (local > 0 ? (local & (local - 1)) == 0 : local == 0 && space->start.local == 0);
    *shape = (Shape){.local = (size_t)local};
    for (size_t i = 0; found && space->axes[i].name; i++)
        found = find_value(space, i, object, shape);
    winner->is_cut_short = json_is_true(json_object_get(object, "cut_short"));
    winner->rate = json_number_value(json_object_get(object, RATE));
    return found;
}

bool tuning_cache_save(const char *folder, const char *path, const Space *space, const Winner *winner) {
    const Tuning tuning = shape_describe(space, &winner->shape);
    AUTO(json_t) *object = tuning_to_json(&tuning);
    if (winner->is_cut_short)
        json_object_set_new(object, "cut_short", json_true());
    if (winner->rate > 0)
        json_object_set_new(object, RATE, json_real(winner->rate));
    AUTO_FREE char *text = document_serialise(object);
    Error error;
    bool ok = folder_create(folder, &error) && file_write(path, text, strlen(text), 0644, &error);
    if (!ok)
        log_warning("%s; the next run will have to tune again", error.message);
    return ok;
}
