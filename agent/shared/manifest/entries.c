#include "agent/shared/manifest/entries.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "common/cli/ini_file.h"

static const char *const KEY_NAMES[KEYS] = {
    "name",  "description", "source",    "kernel",           "options",   "global", "local",
    "bytes", "operations",  "reference", "reference-global", "tolerance", "pad"};

char *entries_keep(Manifest *manifest, char *text) {
    texts_add(&manifest->owned, text);
    return text;
}

static Entry entry_of(Manifest *manifest, const IniPair *pair) {
    return (Entry){entries_keep(manifest, text_copy(pair->written_name)),
                   entries_keep(manifest, text_copy(pair->value)), pair->line};
}

static bool add_setting(Manifest *manifest, const IniPair *pair, Error *error) {
    Key nearest = 0;
    for (Key key = 0; key < KEYS; key++)
        if (text_distance(pair->name, KEY_NAMES[key]) < text_distance(pair->name, KEY_NAMES[nearest]))
            nearest = key;
    if (!text_equal(pair->name, KEY_NAMES[nearest]))
        return fail_invalid(error, "[benchmark] has no setting '%s'; did you mean '%s'?", pair->written_name,
                            KEY_NAMES[nearest]);
    if (manifest->settings[nearest].value)
        return fail_invalid(error, "'%s' is already given on line %d", pair->name,
                            manifest->settings[nearest].line);
    manifest->settings[nearest] = entry_of(manifest, pair);
    return true;
}

static bool add_argument(Manifest *manifest, const IniPair *pair, Error *error) {
    size_t index = manifest->argument_count;
    if (index == MANIFEST_MOST_ARGUMENTS)
        return fail_invalid(error, "there are more than %d arguments", MANIFEST_MOST_ARGUMENTS);
    for (size_t i = 0; i < index; i++)
        if (text_equal(manifest->arguments[i].name, pair->written_name))
            return fail_invalid(error, "'%s' is already given on line %d", pair->written_name,
                                manifest->arguments[i].line);
    manifest->arguments[manifest->argument_count++] = entry_of(manifest, pair);
    return true;
}

static bool check_name(const Manifest *manifest, const char *name, Error *error) {
    const Space *space = &manifest->space;
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")] || !*name ||
        isdigit((unsigned char)*name))
        return fail_invalid(error, "'%s' cannot be the name of a macro or a size", name);
    if (text_equal(name, "local") || text_equal(name, "cached") || text_equal(name, "cut_short"))
        return fail_invalid(
            error, "the name '%s' is taken; the local size is tuned unless [benchmark] sets it", name);
    bool is_given = json_object_get(manifest->sizes, name);
    for (const Axis *axis = space->axes; axis->name; axis++)
        is_given |= text_equal(axis->name, name);
    return !is_given || fail_invalid(error, "'%s' is given twice", name);
}

static bool add_size(Manifest *manifest, const IniPair *pair, Error *error) {
    AUTO_FREE char *name = text_lower(text_copy(pair->written_name));
    uint64_t size = 0;
    return check_name(manifest, name, error) &&
           expression_evaluate_sizes(pair->value, (Scope){.sizes = manifest->sizes}, &size, 1, error) &&
           json_object_set_new(manifest->sizes, name, json_integer((json_int_t)size)) == 0;
}

bool entries_add_axis(Manifest *manifest, Axis axis, Error *error) {
    Space *space = &manifest->space;
    size_t index = space_axis_count(space);
    if (!check_name(manifest, axis.name, error))
        return false;
    if (index == SPACE_MAX_AXES)
        return fail_invalid(error, "at most %d names can be tuned", SPACE_MAX_AXES);
    space->axes[index] = axis;
    space->start.values[index] = axis.values[0];
    return true;
}

static bool add_axis(Manifest *manifest, const IniPair *pair, Error *error) {
    char *rest = entries_keep(manifest, text_copy(pair->value));
    Axis axis = {.name = entries_keep(manifest, text_lower(text_copy(pair->written_name)))};
    while (rest) {
        long long value = 0;
        if (axis.count == AXIS_MAX_VALUES ||
            (axis.count && rest[0] == '0' && isdigit((unsigned char)rest[1])) ||
            !text_to_number(text_trim(strsep(&rest, ",")), 0, INT_MAX, &value))
            return fail_invalid(error, "expected up to %d whole numbers with commas between them, not '%s'",
                                AXIS_MAX_VALUES, pair->value);
        axis.values[axis.count++] = (int)value;
    }
    return entries_add_axis(manifest, axis, error);
}

static bool add_pair(void *context, const IniPair *pair, Error *error) {
    if (!*pair->value)
        return fail_invalid(error, "'%s' needs a value", pair->written_name);
    if (text_equal(pair->section, "benchmark") || !*pair->section)
        return add_setting(context, pair, error);
    if (text_equal(pair->section, "arguments"))
        return add_argument(context, pair, error);
    if (text_equal(pair->section, "tune"))
        return add_axis(context, pair, error);
    if (text_equal(pair->section, "sizes"))
        return add_size(context, pair, error);
    return fail_invalid(
        error,
        "unknown section [%s]; use [benchmark], [sizes], [arguments] or [tune], or [command] for a program",
        pair->section);
}

bool entries_read(Manifest *manifest, Error *error) {
    return ini_file_read(manifest->path, add_pair, manifest, error);
}
