#include "agent/sensors/reader.h"

#include <stdlib.h>

#include "agent/sensors/nvidia.h"
#include "agent/sensors/probes.h"
#include "agent/shared/child.h"
#include "common/os/clock.h"
#include "common/text.h"

#define PERIOD_S 0.1

int sensor_main(char **arguments) {
    json_t *request = child_begin("clfleet-sensor", arguments[0]);
    if (!request)
        return EXIT_FAILURE;
    const json_t *device = json_object_get(request, "device");
    Probes *probes = probes_open(text_field(request, "root"), device);
    const Nvml *nvml = nvml_open(device);
    json_t *constants = json_object();
    probes_describe(probes, constants);
    if (nvml)
        nvml_describe(nvml, constants);
    for (;; clock_sleep(PERIOD_S)) {
        json_t *sample = json_copy(constants);
        probes_sample(probes, clock_seconds(), sample);
        if (nvml)
            nvml_sample(nvml, sample);
        child_send(json_pack("{so}", "sample", sample));
    }
}
