#include "agent/worker/harness/tuning_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/documents/document.h"
#include "common/os/files.h"
#include "common/os/log.h"
#include "common/documents/signing.h"

char *tuning_cache_path(const char *folder, const json_t *device, const char *source, const char *kernel,
                        uint64_t size) {
    char *key =
        text_format("%s\n%s\n%s\n%s\n%lld\n%" PRIu64 "\n%s", text_field(device, "uid"),
                    text_field(device, "model"), text_field(device, "platform"), text_field(device, "driver"),
                    json_integer_value(json_object_get(device, "compute_units")), size, source);
    char *path = text_format("%s/%s-%.16s.json", folder, kernel, digest_of(key, strlen(key)).hex);
    free(key);
    return path;
}

bool tuning_cache_load(const char *path, const Space *space, Shape *shape, bool *cut_short) {
    json_t *object = json_load_file(path, 0, NULL);
    bool found = shape_from_json(space, object, shape);
    *cut_short = json_is_true(json_object_get(object, "cut_short"));
    json_decref(object);
    return found;
}

void tuning_cache_save(const char *folder, const char *path, const Space *space, const Shape *shape,
                       bool cut_short) {
    json_t *object = shape_to_json(space, shape);
    if (cut_short)
        json_object_set_new(object, "cut_short", json_true());
    char *text = document_serialise(object);
    Error error;
    if (!folder_create(folder, &error) || !file_write(path, text, strlen(text), 0644, &error))
        log_warning("%s; the next run will have to tune again", error.message);
    free(text);
    json_decref(object);
}
