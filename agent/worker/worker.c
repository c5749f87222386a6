#include "agent/worker/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "agent/benchmarks/registry.h"
#include "agent/opencl/identity.h"
#include "common/log.h"
#include "common/text.h"

/* The rest of a benchmark's deadline is for set-up, sampling and the trial that overruns. */
#define TUNING_SHARE_OF_TIMEOUT 0.4

/* Takes over `message`. */
static void send_message(json_t *message) {
    char *line = allocated(json_dumps(message, JSON_COMPACT));
    dprintf(WORKER_FD, "%s\n", line);
    free(line);
    json_decref(message);
}

static void send_log(LogLevel level, const char *message) {
    send_message(json_pack("{ss si}", "log", message, "level", level));
}

static void send_stage(const char *stage) {
    send_message(json_pack("{ss}", "stage", stage));
}

static Rig *open_device(const Devices *devices, const json_t *wanted, Error *error) {
    for (size_t i = 0; i < devices->count; i++)
        if (identity_is_same(devices->items[i].description, wanted))
            return rig_open(&devices->items[i], error);
    error_set(error, ERROR_FAILED, "the driver no longer lists the device");
    return NULL;
}

static json_t *run_benchmark(const Harness *harness, const Benchmark *benchmark) {
    Error error;
    json_t *result = result_new(&benchmark->metric);
    send_stage("setting up");
    if (!benchmark->run(harness, result, &error)) {
        json_decref(result);
        result = result_of_error(&benchmark->metric, &error);
    }
    rig_release_buffers(harness->rig);
    return result;
}

static void measure(const Devices *devices, const json_t *request, const char *tuning_folder) {
    Error error;
    const Harness harness = {
        .rig = open_device(devices, json_object_get(request, "device"), &error),
        .profile = profile_find(text_field(request, "profile")),
        .tuning_folder = tuning_folder,
        .retune = json_is_true(json_object_get(request, "retune")),
        .tuning_budget_s = TUNING_SHARE_OF_TIMEOUT * json_number_value(json_object_get(request, "timeout_s")),
        .chosen_buffer_bytes = MIB * (uint64_t)json_integer_value(json_object_get(request, "buffer_mib")),
        .report_stage = send_stage,
    };
    const json_t *metrics = json_object_get(request, "metrics");
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const Benchmark *benchmark = benchmark_find(json_string_value(json_array_get(metrics, i)));
        json_t *result =
            harness.rig ? run_benchmark(&harness, benchmark) : result_of_error(&benchmark->metric, &error);
        send_message(json_pack("{so}", "result", result));
    }
    rig_close(harness.rig);
}

int worker_main(char **arguments) {
    json_t *request = arguments[0] ? json_loads(arguments[0], 0, NULL) : NULL;
    if (!request || fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC) != 0 || sodium_init() < 0) {
        log_error("'" WORKER_COMMAND "' is for the agent's own use");
        json_decref(request);
        return EXIT_FAILURE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "clfleet-worker");
    log_set_sink(send_log);
    /* If the supervisor died before the death signal was set, this write ends the worker with SIGPIPE. */
    send_stage("loading the driver");
    Devices devices = devices_enumerate();
    if (json_object_get(request, "device"))
        measure(&devices, request, arguments[1]);
    else
        for (size_t i = 0; i < devices.count; i++)
            send_message(json_pack("{sO}", "device", devices.items[i].description));
    send_message(json_pack("{sb}", "done", true));
    devices_free(&devices);
    json_decref(request);
    return EXIT_SUCCESS;
}
