#include "agent/shared/manifest/range.h"

#include <string.h>

#include "agent/shared/manifest/entries.h"
#include "common/cli/settings.h"
#include "common/tools/pattern.h"

#define FIRST_LOCAL 256
#define FIRST_LOCAL_OF_TWO 16

static bool matches(const char *expression, const char *text) {
    Pattern *pattern = allocated(pattern_compile(expression, &(Error){0}));
    bool has_match = text && pattern_next(&(Search){pattern, text, .length = strlen(text)});
    pattern_free(pattern);
    return has_match;
}

static bool evaluate_sizes(const Manifest *manifest, Key key, const Shape *shape, size_t *sizes,
                           Error *error) {
    uint64_t values[DIMENSIONS];
    const Scope scope = {manifest->sizes, &manifest->space, shape, manifest->is_padded && key == KEY_GLOBAL};
    if (!expression_evaluate_sizes(manifest->settings[key].value, scope, values, DIMENSIONS, error))
        return manifest_blame(manifest, &manifest->settings[key], error);
    for (size_t i = 0; i < DIMENSIONS; i++)
        sizes[i] = (size_t)values[i];
    return true;
}

static bool check_items(const Manifest *manifest, Key key, const size_t *sizes, Error *error) {
    for (uint64_t i = 0, items = 1; i < DIMENSIONS; items *= max_u64(sizes[i++], 1)) {
        if (sizes[i] > UINT32_MAX / items) {
            error_set(error, ERROR_INVALID, "one launch must have fewer than 2^32 work-items");
            return manifest_blame(manifest, &manifest->settings[key], error);
        }
    }
    return true;
}

/* The harness sees to it that a tuned first dimension divides. */
static bool fit_groups(const Manifest *manifest, size_t *global, const size_t *local, Error *error) {
    for (size_t i = 0; i < DIMENSIONS; i++) {
        if (manifest->is_padded && local[i])
            global[i] = (global[i] + local[i] - 1) / local[i] * local[i];
        bool divides = !local[i] || global[i] % local[i] == 0;
        if (manifest->has_fixed_local ? !global[i] != !local[i] || !divides : i > 0 && !divides) {
            error_set(error, ERROR_INVALID,
                      "it needs a size for each dimension of 'global' that divides it; dimension %zu has %zu "
                      "and %zu%s",
                      i + 1, local[i], global[i], divides ? "" : ", and 'pad = yes' would round that up");
            return manifest_blame(manifest, &manifest->settings[KEY_LOCAL], error);
        }
    }
    return true;
}

bool range_lay_out(const Manifest *manifest, Key global, const Shape *shape, size_t global_sizes[DIMENSIONS],
                   size_t local_sizes[DIMENSIONS], Error *error) {
    const Space *space = &manifest->space;
    if (!evaluate_sizes(manifest, global, shape, global_sizes, error) ||
        !check_items(manifest, global, global_sizes, error))
        return false;
    if (global == KEY_GLOBAL && space->launch_axes)
        local_sizes[1] = (size_t)shape->values[space_axis_count(space) - 1];
    return (global == KEY_REFERENCE_GLOBAL ||
            ((!manifest->has_fixed_local || (evaluate_sizes(manifest, KEY_LOCAL, shape, local_sizes, error) &&
                                             check_items(manifest, KEY_LOCAL, local_sizes, error))) &&
             fit_groups(manifest, global_sizes, local_sizes, error))) &&
           check_items(manifest, global, global_sizes, error);
}

/* Rows of one work-item fit every range, so they are the start. */
static bool tune_two_dimensions(Manifest *manifest, const size_t *global, Error *error) {
    Space *space = &manifest->space;
    if (!(global[1] || fail_invalid(error, "'global' has only one dimension")) ||
        !entries_add_axis(manifest, (Axis){"local_y", 6, {1, 2, 4, 8, 16, 32}, NULL}, error))
        return manifest_blame(manifest, &manifest->settings[KEY_LOCAL], error);
    space->locals = (Axis){"local", 6, {8, FIRST_LOCAL_OF_TWO, 32, 64, 128, 256}, NULL};
    space->start.local = FIRST_LOCAL_OF_TWO;
    space->launch_axes = 1;
    space->cross_locals = true;
    return true;
}

bool range_prepare(Manifest *manifest, Error *error) {
    const Entry *settings = manifest->settings;
    const Shape *start = &manifest->space.start;
    size_t global[DIMENSIONS] = {0}, other[DIMENSIONS] = {0}, local[DIMENSIONS] = {0};
    if (settings[KEY_PAD].value && !settings_read_switch(settings[KEY_PAD].value, &manifest->is_padded)) {
        error_set(error, ERROR_INVALID, "it must be yes or no");
        return manifest_blame(manifest, &settings[KEY_PAD], error);
    }
    bool tunes_two = matches("(?i)^auto\\s*,\\s*auto$", settings[KEY_LOCAL].value);
    manifest->has_fixed_local =
        settings[KEY_LOCAL].value && !tunes_two && strcasecmp(settings[KEY_LOCAL].value, "auto") != 0;
    /* Only local buffers may depend on LOCAL, so the sizes are checked before there is one. */
    if (!range_lay_out(manifest, KEY_GLOBAL, start, global, local, error) ||
        (settings[KEY_REFERENCE_GLOBAL].value &&
         !range_lay_out(manifest, KEY_REFERENCE_GLOBAL, start, other, local, error)))
        return false;
    if (!manifest->has_fixed_local) {
        manifest->space.locals = (Axis){"local", 6, {16, 64, 128, FIRST_LOCAL, 512, 1024}, NULL};
        manifest->space.start.local = FIRST_LOCAL;
    }
    return !tunes_two || tune_two_dimensions(manifest, global, error);
}

/* 512,512 is two dimensions if the source asks for the second, and 16,777,216 is a round number in any case.
 */
static bool is_one_number(const char *text, const char *source) {
    if (!matches("^[1-9]\\d{0,2}(,\\d{3}){1,2}$", text))
        return false;
    uint64_t number = 0, commas = 0;
    for (; *text; text++) {
        commas += *text == ',';
        number = *text == ',' ? number : 10 * number + (uint64_t)(*text - '0');
    }
    return number % 1024 == 0 || !matches(commas == 1 ? "get_\\w+\\s*\\(\\s*[^0\\s)]|_linear_id"
                                                      : "get_\\w+\\s*\\(\\s*[^01\\s)]|_linear_id",
                                          source);
}

bool range_check_commas(const Manifest *manifest, const char *source, Error *error) {
    const Key keys[] = {KEY_GLOBAL, KEY_REFERENCE_GLOBAL};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Entry *entry = &manifest->settings[keys[i]];
        if (is_one_number(entry->value, source)) {
            error_set(error, ERROR_INVALID,
                      "'%s' may be one number or several dimensions; write a number without commas, or put a "
                      "blank after each comma",
                      entry->value);
            return manifest_blame(manifest, entry, error);
        }
    }
    return true;
}
