#include "agent/shared/manifest/manifest.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/shared/manifest/entries.h"
#include "agent/shared/manifest/range.h"
#include "common/documents/signing.h"
#include "common/os/files.h"

#define MOST_SOURCE_BYTES MIB
#define MOST_NAME_BYTES 64
#define MOST_BUFFER_BYTES ((uint64_t)1 << 40)
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

bool manifest_blame(const Manifest *manifest, const Entry *entry, Error *error) {
    if (!entry->value)
        return fail_within(error, "%s", manifest->path);
    return fail_within(error, "%s, line %d: %s", manifest->path, entry->line, entry->name);
}

bool manifest_size_of(const Manifest *manifest, size_t argument, const Shape *shape, uint64_t *size_bytes,
                      uint64_t extents[DIMENSIONS], Error *error) {
    const Parameter *parameter = &manifest->parameters[argument];
    const Scope scope = {manifest->sizes, parameter->role == ROLE_LOCAL ? &manifest->space : NULL,
                         .shape = shape};
    size_t count = max_u64(parameter->dimensions, 1);
    bool ok = expression_evaluate_sizes(parameter->count, scope, extents, count, error) &&
              (extents[count - 1] ||
               fail_invalid(error, "this image needs %zu sizes, with commas between them", count));
    *size_bytes = parameter->width * parameter->type->size_bytes;
    for (size_t i = 0; ok && i < count; i++) {
        ok = extents[i] <= MOST_BUFFER_BYTES / *size_bytes || fail_invalid(error, "it is over 1 TiB");
        *size_bytes *= extents[i];
    }
    return ok || manifest_blame(manifest, &manifest->arguments[argument], error);
}

static bool check_launch(Manifest *manifest, Error *error) {
    const Entry *settings = manifest->settings;
    if (!settings[KEY_KERNEL].value || !settings[KEY_GLOBAL].value)
        return fail_invalid(error, "%s: [benchmark] needs '%s'", manifest->path,
                            settings[KEY_KERNEL].value ? "global" : "kernel");
    if (settings[KEY_KERNEL].value[strspn(settings[KEY_KERNEL].value, LETTERS)]) {
        error_set(error, ERROR_INVALID,
                  "it must be the name of a kernel in the source; 'source' names the file");
        return manifest_blame(manifest, &settings[KEY_KERNEL], error);
    }
    return range_prepare(manifest, error);
}

static bool check_arguments(Manifest *manifest, Error *error) {
    bool has_output = false;
    for (size_t i = 0; i < manifest->argument_count; i++) {
        if (!parameter_parse(manifest->arguments[i].value, (Scope){.sizes = manifest->sizes},
                             &manifest->parameters[i], error))
            return fail_within(error, "%s, line %d", manifest->path, manifest->arguments[i].line);
        Role role = manifest->parameters[i].role;
        uint64_t size_bytes = 0;
        if (role != ROLE_SCALAR &&
            !manifest_size_of(manifest, i, &manifest->space.start, &size_bytes, manifest->extents[i], error))
            return false;
        manifest->sizes_bytes[i] = role == ROLE_LOCAL ? 0 : size_bytes;
        has_output |= role == ROLE_OUT || role == ROLE_INOUT;
    }
    return has_output ||
           fail_invalid(error,
                        "%s: [arguments] needs an 'out' or 'inout' buffer, or there is nothing to check",
                        manifest->path);
}

static bool read_numbers(Manifest *manifest, Error *error) {
    const Entry *settings = manifest->settings, *tolerance = &settings[KEY_TOLERANCE];
    const Entry *work = &settings[settings[KEY_BYTES].value ? KEY_BYTES : KEY_OPERATIONS];
    uint64_t amount = 0;
    char *end = NULL;
    if (!settings[KEY_BYTES].value == !settings[KEY_OPERATIONS].value)
        return fail_invalid(error, "%s: [benchmark] needs either 'bytes' or 'operations', for one launch",
                            manifest->path);
    if (!expression_evaluate_sizes(work->value, (Scope){.sizes = manifest->sizes}, &amount, 1, error))
        return manifest_blame(manifest, work, error);
    manifest->work = (double)amount / 1e9;
    manifest->tolerance = tolerance->value ? strtod(tolerance->value, &end) : NAN;
    if (!end || (!*end && manifest->tolerance >= 0 && manifest->tolerance < 1))
        return true;
    error_set(error, ERROR_INVALID, "it must be a fraction from 0 to under 1, such as 1e-4");
    return manifest_blame(manifest, tolerance, error);
}

/* The manifest's own name, without folder and ending. */
static char *stem_of(Manifest *manifest) {
    char *stem = basename(entries_keep(manifest, text_copy(manifest->path))), *dot = strrchr(stem, '.');
    if (dot)
        *dot = '\0';
    return stem;
}

/* A header could change unseen, and its series would then go on. */
static bool check_no_include(const char *path, const char *text, Error *error) {
    for (int line = 1; text; line++, text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL) {
        const char *start = text + strspn(text, " \t");
        if (*start == '#' && text_starts_with(start + 1 + strspn(start + 1, " \t"), "include"))
            return fail_invalid(error,
                                "%s, line %d: #include is not supported; put all of the source in this file",
                                path, line);
    }
    return true;
}

/* `text` gets the source as it is in its file. */
static bool read_source(Manifest *manifest, const char **text, Error *error) {
    const Entry *entry = &manifest->settings[KEY_SOURCE];
    const char *name =
        entry->value ? entry->value : entries_keep(manifest, text_format("%s.cl", stem_of(manifest)));
    const char *options = manifest->settings[KEY_OPTIONS].value;
    char *path = entries_keep(manifest, file_beside(manifest->path, name));
    char *content = file_read_text(path, MOST_SOURCE_BYTES, error),
         *quotable = entries_keep(manifest, text_clean(path));
    if (!content)
        return manifest_blame(manifest, entry, error);
    *text = entries_keep(manifest, content);
    for (char *c = quotable; (c = strpbrk(c, "\"\\"));)
        *c = '_';
    manifest->source = (KernelSource){
        .file = path,
        .options = entries_keep(manifest, text_format("-cl-kernel-arg-info %s", options ? options : "")),
        .text = entries_keep(manifest, text_format("#line 1 \"%s\"\n%s", quotable, content))};
    return check_no_include(path, content, error);
}

static void append_without_spaces(Buffer *key, const char *value) {
    for (const char *c = value; c && *c; c++)
        if (!isspace((unsigned char)*c))
            buffer_append(key, c, 1);
    buffer_append_text(key, "\n");
}

/* Follows from all that decides the value, so that a change starts a new series on every host alike.
 * Changing this function would end every custom series. */
static int method_of(const Manifest *manifest, const char *source) {
    AUTO(Buffer) key = {0};
    buffer_append_text(&key, source);
    for (Key setting = KEY_KERNEL; setting < KEY_REFERENCE; setting++)
        append_without_spaces(&key, manifest->settings[setting].value);
    for (size_t i = 0; i < manifest->argument_count; i++)
        append_without_spaces(&key, manifest->arguments[i].value);
    for (const Axis *axis = manifest->space.axes; axis->name; axis++)
        for (size_t i = 0; i < axis->count; i++)
            append_without_spaces(&key, label_format("%s=%d", axis->name, axis->values[i]).text);
    const char *name = NULL;
    const json_t *size = NULL;
    json_object_foreach (manifest->sizes, name, size)
        buffer_format(&key, "%s:%lld\n", name, json_integer_value(size));
    buffer_append_text(&key, manifest->is_padded ? "padded" : "");
    return digest_to_method(key.data, key.size);
}

static bool describe(Manifest *manifest, const char *source, Error *error) {
    const Entry *settings = manifest->settings;
    const char *name = settings[KEY_NAME].value ? settings[KEY_NAME].value : stem_of(manifest);
    if (!*name || name[strspn(name, LETTERS "-")] || strlen(name) > MOST_NAME_BYTES) {
        error_set(error, ERROR_INVALID,
                  "'%s' cannot name a metric; set 'name' to at most %d letters, digits, - and _", name,
                  MOST_NAME_BYTES);
        return manifest_blame(manifest, &settings[KEY_NAME], error);
    }
    char *metric = entries_keep(manifest, text_lower(text_format("custom.%s", name)));
    const char *description = settings[KEY_DESCRIPTION].value;
    manifest->benchmark = (Benchmark){
        NULL, manifest, EFFORT_FULL,
        .metrics = {{metric, method_of(manifest, source), AREA_OTHER,
                     settings[KEY_BYTES].value ? "GB/s" : "GOP/s", HIGHER_IS_BETTER,
                     entries_keep(manifest, description ? text_clean(description)
                                                        : text_format("The custom kernel %s.",
                                                                      settings[KEY_KERNEL].value))}}};
    return true;
}

Manifest *manifest_load(const char *path, Error *error) {
    Manifest *manifest = allocated(calloc(1, sizeof *manifest));
    const char *source = NULL;
    manifest->path = entries_keep(manifest, text_copy(path));
    manifest->sizes = json_object();
    if ((text_is_utf8(path) || fail_invalid(error, "the name of %s is not UTF-8", path)) &&
        entries_read(manifest, error) && check_launch(manifest, error) && check_arguments(manifest, error) &&
        read_numbers(manifest, error) && read_source(manifest, &source, error) &&
        range_check_commas(manifest, source, error) && describe(manifest, source, error))
        return manifest;
    manifest_free(manifest);
    return NULL;
}

void manifest_free(Manifest *manifest) {
    if (!manifest)
        return;
    for (size_t i = 0; i < manifest->argument_count; i++)
        free(manifest->parameters[i].count);
    json_decref(manifest->sizes);
    texts_free(&manifest->owned);
    free(manifest);
}
