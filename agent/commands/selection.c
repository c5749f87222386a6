#include "agent/commands/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "agent/benchmarks/registry.h"
#include "common/text.h"

/* Several times what a first, untuned benchmark takes on two slow cores. */
#define DEFAULT_TIMEOUT_S 180
#define MOST_TIMEOUT_S 86400
#define MOST_BUFFER_MIB 8192 /* a word's index has 32 bits */

bool selection_timeout(const Settings *settings, long long *timeout_s, Error *error) {
    *timeout_s = DEFAULT_TIMEOUT_S;
    return settings_get_number(settings, "timeout", 1, MOST_TIMEOUT_S, timeout_s, error);
}

static Texts read_globs(const Settings *settings) {
    Texts globs = {0};
    const char *list = NULL;
    for (size_t i = 0; (list = settings_get_nth(settings, "only", i)); i++) {
        char *copy = text_copy(list), *rest = NULL;
        for (const char *glob = strtok_r(copy, ", \t", &rest); glob; glob = strtok_r(NULL, ", \t", &rest))
            texts_add(&globs, text_copy(glob));
        free(copy);
    }
    if (globs.count == 0)
        texts_add(&globs, text_copy("*"));
    return globs;
}

static bool glob_matches(const char *glob, const Benchmark *benchmark) {
    return fnmatch(glob, benchmark->metric.name, FNM_CASEFOLD) == 0;
}

static bool check_glob(const char *glob, Error *error) {
    Buffer names = {0};
    bool matches = false;
    for (const Benchmark *benchmark = BENCHMARKS; benchmark->metric.name; benchmark++) {
        matches |= glob_matches(glob, benchmark);
        buffer_append_text(&names, " ");
        buffer_append_text(&names, benchmark->metric.name);
    }
    if (!matches)
        error_set(error, ERROR_INVALID, "--only '%s' matches no metric; there are:%s", glob, names.data);
    buffer_free(&names);
    return matches;
}

static bool choose_metrics(const Settings *settings, json_t *metrics, Error *error) {
    Texts globs = read_globs(settings);
    bool ok = true;
    for (size_t i = 0; ok && i < globs.count; i++)
        ok = check_glob(globs.items[i], error);
    for (const Benchmark *benchmark = BENCHMARKS; benchmark->metric.name; benchmark++) {
        bool chosen = false;
        for (size_t i = 0; i < globs.count; i++)
            chosen |= glob_matches(globs.items[i], benchmark);
        if (chosen)
            json_array_append_new(metrics, json_string(benchmark->metric.name));
    }
    texts_free(&globs);
    return ok;
}

bool selection_plan(const Settings *settings, Plan *plan, Error *error) {
    const char *name = settings_get(settings, "profile");
    const Profile *profile = profile_find(name ? name : "standard");
    *plan = (Plan){.metrics = json_array(), .retune = settings_is_on(settings, "retune")};
    if (!profile)
        return fail_invalid(error, "'profile' is quick, standard or thorough, not '%s'", name);
    plan->profile = profile->name;
    return settings_get_number(settings, "buffer-mib", 1, MOST_BUFFER_MIB, &plan->buffer_mib, error) &&
           ((plan->buffer_mib & (plan->buffer_mib - 1)) == 0 ||
            fail_invalid(error, "'buffer-mib' is a power of two, not %lld", plan->buffer_mib)) &&
           choose_metrics(settings, plan->metrics, error);
}

static bool device_matches(const char *wanted, const Inventory *inventory, size_t index) {
    const json_t *device = inventory->devices[index].description;
    long long number = 0;
    /* A number past any index is part of a name, such as 4090. */
    if (text_to_number(wanted, 0, 99, &number))
        return (size_t)number == index;
    if (strcasecmp(wanted, "gpu") == 0 || strcasecmp(wanted, "cpu") == 0)
        return strcasecmp(wanted, text_field(device, "type")) == 0;
    return strcasecmp(wanted, text_field(device, "uid")) == 0 ||
           strcasestr(text_field(device, "model"), wanted) ||
           strcasestr(text_field(device, "name"), wanted) ||
           strcasestr(text_field(device, "platform"), wanted);
}

bool selection_has_device(const Settings *settings, const Inventory *inventory, size_t index) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++)
        if (device_matches(wanted, inventory, index))
            return true;
    return !settings_get(settings, "device");
}

bool selection_check_devices(const Settings *settings, const Inventory *inventory, Error *error) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++) {
        bool found = false;
        for (size_t index = 0; index < inventory->count; index++)
            found |= device_matches(wanted, inventory, index);
        if (!found)
            return fail(error, "--device '%s' matches no device; 'clfleet-agent devices' lists them", wanted);
    }
    return true;
}
