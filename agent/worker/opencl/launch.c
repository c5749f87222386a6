#include "agent/worker/opencl/launch.h"

#include "agent/worker/opencl/batch.h"

bool launch_bind_from(const Launch *launch, cl_uint first, const Argument *arguments, Error *error) {
    for (cl_uint i = first; arguments->size; i++, arguments++)
        if (!cl_ok(clSetKernelArg(launch->kernel, i, arguments->size, arguments->value), "clSetKernelArg",
                   error))
            return fail_within(error, "argument %u", i + 1);
    return true;
}

bool launch_bind(const Launch *launch, const Argument *arguments, Error *error) {
    return launch_bind_from(launch, 0, arguments, error);
}

size_t launch_group_limit(const Rig *rig, cl_kernel kernel) {
    size_t limit = 0;
    clGetKernelWorkGroupInfo(kernel, rig->device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    return limit > 0 ? min_u64(limit, rig->device->max_group_size) : rig->device->max_group_size;
}

size_t launch_local_within(const Rig *rig, cl_kernel kernel, size_t local) {
    size_t limit = min_u64(launch_group_limit(rig, kernel), rig->device->max_item_sizes[0]);
    while (local > limit)
        local /= 2;
    return local;
}

bool launch_burst(Rig *rig, const Launch *launch, size_t launches, Timing *timing, Error *error) {
    Span spans[BURST_MOST_LAUNCHES];
    Batch batch;
    batch_begin(&batch, rig, spans, error);
    for (size_t i = 0; i < launches; i++)
        batch_launch(&batch, (Route){0}, launch);
    *timing = (Timing){.launches = launches};
    if (!batch_end(&batch, &timing->host_s))
        return false;
    bool all_timed = true;
    for (size_t i = 0; i < launches; i++) {
        double seconds = spans[i].end_s - spans[i].start_s;
        all_timed &= seconds > 0;
        timing->event_s = all_timed ? timing->event_s + seconds : 0;
        if (i == 0)
            timing->first_event_s = timing->event_s;
    }
    return true;
}

bool launch_once(Rig *rig, const Launch *launch, Error *error) {
    Timing timing;
    return launch_burst(rig, launch, 1, &timing, error);
}

bool launch_plain(Rig *rig, const KernelSource *source, const char *name, size_t global,
                  const Argument *arguments, Error *error) {
    Launch plain = {.global = {global}};
    return programs_kernel(rig, source, name, &plain.kernel, error) &&
           launch_bind(&plain, arguments, error) && launch_once(rig, &plain, error);
}
