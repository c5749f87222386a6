#include "agent/worker/custom/workspace.h"

#include <math.h>
#include <string.h>

#include "agent/os/machine.h"
#include "agent/worker/verification/random_data.h"

#define USUAL_TOLERANCE 1e-4
#define USUAL_HALF_TOLERANCE 1e-2 /* a half has three digits */

static bool is_output(const Parameter *parameter) {
    return parameter->role == ROLE_OUT || parameter->role == ROLE_INOUT;
}

static void fill(const Parameter *parameter, uint32_t seed, char *data, size_t size_bytes) {
    const ScalarType *type = parameter->type;
    for (size_t i = 0; i < size_bytes / type->size_bytes; i++) {
        uint64_t bits = (uint64_t)random_word((uint32_t)i, seed) << 32 | random_word((uint32_t)i, ~seed);
        if (type->is_float)
            parameter_store_float(type, (double)(bits >> 11) * 0x1p-53, data + i * type->size_bytes);
        else
            parameter_store_integer(type, parameter->below ? bits % parameter->below : bits,
                                    data + i * type->size_bytes);
    }
}

static cl_image_format format_of(const Parameter *parameter) {
    static const cl_channel_order ORDERS[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    /* By their size: unsigned, signed, both normalised, and floats. */
    static const cl_channel_type TYPES[][5] = {
        [1] = {CL_UNSIGNED_INT8, CL_SIGNED_INT8, CL_UNORM_INT8, CL_SNORM_INT8},
        [2] = {CL_UNSIGNED_INT16, CL_SIGNED_INT16, CL_UNORM_INT16, CL_SNORM_INT16, CL_HALF_FLOAT},
        [4] = {CL_UNSIGNED_INT32, CL_SIGNED_INT32, [4] = CL_FLOAT}};
    const ScalarType *type = parameter->type;
    return (cl_image_format){
        ORDERS[parameter->width],
        TYPES[type->size_bytes][type->is_float ? 4 : 2 * parameter->is_normalised + type->is_signed]};
}

static bool create(Workspace *workspace, size_t i, Error *error) {
    const Manifest *manifest = workspace->manifest;
    return manifest->parameters[i].dimensions
               ? rig_image(workspace->rig, format_of(&manifest->parameters[i]), manifest->extents[i],
                           &workspace->buffers[i], error)
               : rig_buffer(workspace->rig, manifest->sizes_bytes[i], &workspace->buffers[i], error);
}

/* All of an argument, to the device or from it. */
static bool move(const Workspace *workspace, size_t i, bool to_device, void *data, Error *error) {
    const Manifest *manifest = workspace->manifest;
    if (manifest->parameters[i].dimensions)
        return rig_move_image(workspace->rig, workspace->buffers[i], manifest->extents[i], to_device, data,
                              error);
    return to_device
               ? rig_write(workspace->rig, workspace->buffers[i], manifest->sizes_bytes[i], data, error)
               : rig_read(workspace->rig, workspace->buffers[i], 0, manifest->sizes_bytes[i], data, error);
}

static bool check_room(const Device *device, const Manifest *manifest, uint64_t *largest_bytes,
                       Error *error) {
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < manifest->argument_count; i++) {
        total_bytes += manifest->sizes_bytes[i];
        *largest_bytes = max_u64(*largest_bytes, manifest->sizes_bytes[i]);
    }
    if ((device->max_allocation_bytes && *largest_bytes > device->max_allocation_bytes) ||
        (device->memory_bytes && total_bytes > device->memory_bytes))
        return fail_as(error, ERROR_UNSUPPORTED, "its buffers, %s in all, do not fit the device",
                       label_bytes(total_bytes).text);
    uint64_t host_bytes = (device->shares_host_memory ? 3 : 2) * total_bytes + *largest_bytes;
    return host_bytes <= machine_available_bytes("") / 4 * 3 ||
           fail_as(error, ERROR_UNAVAILABLE,
                   "checking it needs up to %s of host memory, and too little is free",
                   label_bytes(host_bytes).text);
}

bool workspace_create(Rig *rig, const Manifest *manifest, Workspace *workspace, Error *error) {
    uint64_t largest_bytes = 0;
    *workspace = (Workspace){.rig = rig, .manifest = manifest};
    if (!check_room(rig->device, manifest, &largest_bytes, error))
        return false;
    workspace->found = rig_pageable(rig, largest_bytes);
    for (size_t i = 0; i < manifest->argument_count; i++) {
        const Parameter *parameter = &manifest->parameters[i];
        size_t size_bytes = manifest->sizes_bytes[i];
        if (size_bytes == 0)
            continue;
        if (!create(workspace, i, error))
            return false;
        workspace->initial[i] = rig_pageable(rig, size_bytes);
        workspace->expected[i] = is_output(parameter) ? rig_pageable(rig, size_bytes) : NULL;
        if (parameter->role != ROLE_OUT)
            fill(parameter, random_word((uint32_t)i, 1), workspace->initial[i], size_bytes);
    }
    return workspace_reset(workspace, error);
}

bool workspace_reset(const Workspace *workspace, Error *error) {
    for (size_t i = 0; i < workspace->manifest->argument_count; i++)
        if (workspace->buffers[i] && !move(workspace, i, true, workspace->initial[i], error))
            return false;
    return true;
}

bool workspace_remember(const Workspace *workspace, Error *error) {
    bool has_changed = false;
    for (size_t i = 0; i < workspace->manifest->argument_count; i++) {
        size_t size_bytes = workspace->manifest->sizes_bytes[i];
        if (workspace->expected[i] && !move(workspace, i, false, workspace->expected[i], error))
            return false;
        has_changed |=
            workspace->expected[i] && memcmp(workspace->expected[i], workspace->initial[i], size_bytes) != 0;
    }
    return has_changed || fail_wrong(error, "it changed none of its outputs");
}

static double float_at(const ScalarType *type, const char *data, size_t index) {
    return parameter_load_float(type, data + index * type->size_bytes);
}

/* Errors are relative to the typical element too, since one that cancels to nearly 0 has no digits left. */
static bool compare_floats(const ScalarType *type, const char *found, const char *expected, size_t count,
                           double tolerance, Error *error) {
    double typical = 0;
    tolerance = !isnan(tolerance)       ? tolerance
                : type->size_bytes == 2 ? USUAL_HALF_TOLERANCE
                                        : USUAL_TOLERANCE;
    for (size_t i = 0; i < count; i++)
        typical += fabs(float_at(type, expected, i)) / (double)count;
    if (!isfinite(typical))
        return fail_as(error, ERROR_WRONG, "it holds values that are not finite, which cannot be checked");
    for (size_t i = 0; i < count; i++) {
        double ours = float_at(type, found, i), right = float_at(type, expected, i);
        if (!(fabs(ours - right) <= tolerance * fmax(fabs(right), typical)))
            return fail_as(error, ERROR_WRONG, "element %zu is %.9g, not %.9g", i, ours, right);
    }
    return true;
}

static bool compare_integers(const ScalarType *type, const char *found, const char *expected,
                             size_t size_bytes, Error *error) {
    size_t at = memcmp(found, expected, size_bytes) == 0 ? size_bytes : 0;
    while (at < size_bytes && found[at] == expected[at])
        at++;
    return at == size_bytes || fail_as(error, ERROR_WRONG, "element %zu differs", at / type->size_bytes);
}

bool workspace_compare(const Workspace *workspace, Error *error) {
    const Manifest *manifest = workspace->manifest;
    for (size_t i = 0; i < manifest->argument_count; i++) {
        const ScalarType *type = manifest->parameters[i].type;
        size_t size_bytes = manifest->sizes_bytes[i];
        if (!workspace->expected[i])
            continue;
        if (!move(workspace, i, false, workspace->found, error))
            return false;
        if (type->is_float
                ? !compare_floats(type, workspace->found, workspace->expected[i],
                                  size_bytes / type->size_bytes, manifest->tolerance, error)
                : !compare_integers(type, workspace->found, workspace->expected[i], size_bytes, error))
            return fail_within(error, "wrong result in '%s'", manifest->arguments[i].name);
    }
    return true;
}
