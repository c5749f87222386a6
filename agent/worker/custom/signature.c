#include "agent/worker/custom/signature.h"

#include <string.h>

static const char *kind_of(cl_kernel_arg_address_qualifier space) {
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return "local memory";
    return space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? "a scalar" : "a buffer";
}

static bool check_argument(const Parameter *parameter, cl_kernel kernel, cl_uint index, Error *error) {
    static const cl_kernel_arg_address_qualifier SPACES[] = {
        [ROLE_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL, [ROLE_SCALAR] = CL_KERNEL_ARG_ADDRESS_PRIVATE};
    cl_kernel_arg_address_qualifier space = 0;
    char name[128] = "";
    size_t width = 0;
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL) !=
            CL_SUCCESS ||
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof name - 1, name, NULL) != CL_SUCCESS)
        return true;
    const char *image = !parameter->dimensions       ? NULL
                        : parameter->dimensions == 2 ? "image2d_t"
                                                     : "image3d_t";
    if (text_equal(name, "sampler_t"))
        return fail_invalid(error,
                            "the kernel's argument %u is a sampler; declare that as a constant in the source",
                            index + 1);
    if (image || (text_starts_with(name, "image") && text_ends_with(name, "_t")))
        return text_equal(name, image) ||
               fail_invalid(error, "the kernel's argument %u has the type %s, not %s", index + 1, name,
                            image ? image : parameter->type->name);
    if (!text_equal(kind_of(space), kind_of(SPACES[parameter->role])))
        return fail_invalid(error, "the kernel's argument %u is %s, not %s", index + 1, kind_of(space),
                            kind_of(SPACES[parameter->role]));
    name[strcspn(name, "*")] = '\0';
    const ScalarType *type = parameter_find_type(name, &width);
    return !type || type == parameter->type ||
           fail_invalid(error, "the kernel's argument %u has the type %s, not %s", index + 1, name,
                        parameter->type->name);
}

bool signature_check(const Manifest *manifest, Key kernel_key, cl_kernel kernel, Error *error) {
    cl_uint count = 0;
    if (!cl_ok(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL), "clGetKernelInfo",
               error))
        return false;
    if (count != manifest->argument_count) {
        error_set(error, ERROR_INVALID, "it takes %u arguments, but [arguments] has %zu", count,
                  manifest->argument_count);
        return manifest_blame(manifest, &manifest->settings[kernel_key], error);
    }
    for (cl_uint i = 0; i < count; i++)
        if (!check_argument(&manifest->parameters[i], kernel, i, error))
            return manifest_blame(manifest, &manifest->arguments[i], error);
    return true;
}
