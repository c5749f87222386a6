#include "agent/worker/custom/custom.h"

#include "agent/shared/manifest/range.h"
#include "agent/worker/custom/signature.h"
#include "agent/worker/custom/workspace.h"

/* Past this a launch is within reach of a display's watchdog on a slower sibling. */
#define RISKY_LAUNCH_S 0.5

typedef struct {
    Workspace workspace;
    Key kernel, global; /* the settings in use: the kernel's, or the reference's */
    bool saw_wrong_shape;
} Custom;

static void lay_out(void *state, Setup *setup) {
    const Custom *custom = state;
    Error shown_by_bind;
    range_lay_out(custom->workspace.manifest, custom->global, &setup->shape, setup->launch.global,
                  setup->launch.local, &shown_by_bind);
    setup->work = custom->workspace.manifest->work;
}

static bool check_launch(const Custom *custom, const Setup *setup, Error *error) {
    const Rig *rig = custom->workspace.rig;
    Launch launch = setup->launch;
    size_t items = 1;
    bool fits = true;
    if (!range_lay_out(custom->workspace.manifest, custom->global, &setup->shape, launch.global, launch.local,
                       error))
        return false;
    for (size_t i = 0; i < DIMENSIONS; i++) {
        items *= max_u64(launch.local[i], 1);
        fits &= launch.local[i] <= rig->device->max_item_sizes[i];
    }
    return (fits && items <= launch_group_limit(rig, launch.kernel)) ||
           fail_as(error, ERROR_UNSUPPORTED,
                   "the local size of %zu work-items is beyond this device's limits", items);
}

static bool bind(void *state, const Setup *setup, Error *error) {
    const Custom *custom = state;
    const Manifest *manifest = custom->workspace.manifest;
    Argument arguments[MANIFEST_MOST_ARGUMENTS + 1] = {0};
    uint64_t local_bytes = 0;
    for (size_t i = 0; i < manifest->argument_count; i++) {
        const Parameter *parameter = &manifest->parameters[i];
        uint64_t size_bytes = 0;
        if (parameter->role == ROLE_LOCAL &&
            !manifest_size_of(manifest, i, &setup->shape, &size_bytes, (uint64_t[DIMENSIONS]){0}, error))
            return false;
        local_bytes += size_bytes;
        if (parameter->role == ROLE_SCALAR)
            arguments[i] = (Argument){&parameter->scalar, parameter->type->size_bytes};
        else
            arguments[i] =
                size_bytes ? (Argument){NULL, size_bytes} : (Argument)ARGUMENT(custom->workspace.buffers[i]);
    }
    if (local_bytes > custom->workspace.rig->device->local_memory_bytes)
        return fail_as(error, ERROR_UNSUPPORTED, "it needs %s of local memory, more than the device has",
                       label_bytes(local_bytes).text);
    return check_launch(custom, setup, error) &&
           signature_check(manifest, custom->kernel, setup->launch.kernel, error) &&
           launch_bind(&setup->launch, arguments, error);
}

static bool reset(void *state, const Setup *setup, Error *error) {
    (void)setup;
    return workspace_reset(&((Custom *)state)->workspace, error);
}

/* What many launches leave cannot be known in general, so one more starts from fresh buffers. */
static bool verify(void *state, const Setup *setup, size_t launches, Error *error) {
    Custom *custom = state;
    if (launches > 1 && !(workspace_reset(&custom->workspace, error) &&
                          launch_once(custom->workspace.rig, &setup->launch, error)))
        return false;
    bool is_right = workspace_compare(&custom->workspace, error);
    custom->saw_wrong_shape |= !is_right;
    return is_right;
}

static bool is_doubtful(const Shape *shape) {
    (void)shape;
    return true;
}

/* By the reference kernel, or else by the kernel itself in its first shape. */
static bool find_expected(const Harness *harness, Experiment experiment, Error *error) {
    Custom reference = *(Custom *)experiment.state;
    const Manifest *manifest = reference.workspace.manifest;
    Setup setup = {.shape = experiment.space.start};
    if (manifest->settings[KEY_REFERENCE].value) {
        reference.kernel = KEY_REFERENCE;
        reference.global = manifest->settings[KEY_REFERENCE_GLOBAL].value ? KEY_REFERENCE_GLOBAL : KEY_GLOBAL;
    }
    experiment.state = &reference;
    experiment.kernel = manifest->settings[reference.kernel].value;
    if (!experiment_prepare(harness, &experiment, &setup, error))
        return false;
    return (launch_once(harness->rig, &setup.launch, error) &&
            workspace_remember(&reference.workspace, error)) ||
           fail_within(error, "the kernel %s", experiment.kernel);
}

bool custom_run(const Harness *harness, Results *results, Error *error) {
    const Manifest *manifest = results->benchmark->variant;
    Result *result = &results->of[0];
    Custom custom = {.kernel = KEY_KERNEL, .global = KEY_GLOBAL};
    Experiment experiment = {
        .source = manifest->source,
        .kernel = manifest->settings[KEY_KERNEL].value,
        .space = manifest->space,
        .size = (uint64_t)results->benchmark->metrics[0].method,
        .state = &custom,
        .lay_out = lay_out,
        .bind = bind,
        .reset = reset,
        .verify = verify,
    };
    experiment.space.is_doubtful = is_doubtful;
    if (!workspace_create(harness->rig, manifest, &custom.workspace, error) ||
        !find_expected(harness, experiment, error) ||
        !experiment_measure(harness, &experiment, result, NULL, error))
        return false;
    if (!manifest->settings[KEY_REFERENCE].value)
        result_add_warning(result, "There is no reference kernel, so the output was only checked against the "
                                   "kernel's own first launch.");
    if (custom.saw_wrong_shape)
        result_add_warning(
            result, "Some shapes gave another output and were passed over; --retune --verbose shows them.");
    if (manifest->work / result->value > RISKY_LAUNCH_S && !harness->rig->device->is_cpu)
        result_add_warning(result, "A launch takes %s; a display's watchdog ends those of a few seconds.",
                           label_seconds(manifest->work / result->value).text);
    return true;
}
