#include "agent/worker/worker.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/worker/benchmarks/registry.h"
#include "agent/shared/manifest/manifest.h"
#include "agent/worker/opencl/identity.h"
#include "agent/shared/child.h"
#include "agent/os/placement.h"
#include "common/text.h"

/* The rest of a benchmark's deadline is for set-up, sampling and the trial that overruns. */
#define TUNING_SHARE_OF_TIMEOUT 0.4

static void send_stage(const char *stage) {
    child_send(json_pack("{ss}", "stage", stage));
}

static Rig *open_device(const Devices *devices, const json_t *wanted, Error *error) {
    for (size_t i = 0; i < devices->count; i++)
        if (identity_is_same(devices->items[i].description, wanted))
            return rig_open(&devices->items[i], error);
    error_set(error, ERROR_FAILED, "the driver no longer lists the device");
    return NULL;
}

static bool run_benchmark(Harness *harness, Results *results, Error *error) {
    const Benchmark *benchmark = results->benchmark;
    send_stage("setting up");
    /* The driver's cache may be off for this one, and the gauge would then cost seconds. */
    if (!benchmark->fills_driver_cache && !harness_prepare(harness, error))
        return false;
    Harness own = *harness;
    own.profile = profile_scaled(&harness->profile, benchmark->effort);
    bool ok = benchmark->run(&own, results, error);
    rig_release(harness->rig, 0);
    return ok;
}

/* Without a rig, `error` says why. */
static json_t *answer_job(Harness *harness, const Benchmark *benchmark, json_int_t wanted, Error *error) {
    Results results = {.benchmark = benchmark};
    json_t *answer = json_array();
    for (size_t i = 0; benchmark->metrics[i].name; i++) {
        results.of[i] = result_new(&benchmark->metrics[i]);
        results.wanted[i] = wanted >> i & 1;
    }
    if (harness->rig && run_benchmark(harness, &results, error))
        error_set(error, ERROR_FAILED, "the benchmark gave no finite value");
    for (size_t i = 0; benchmark->metrics[i].name; i++) {
        if (!json_object_get(results.of[i], "value") && !json_object_get(results.of[i], "reason"))
            results_fail(&results, i, error);
        if (results.wanted[i])
            json_array_append(answer, results.of[i]);
        json_decref(results.of[i]);
    }
    return answer;
}

/* False if a manifest has changed for the worse since the supervisor read it. */
static bool measure(const Devices *devices, const json_t *request, const char *tuning_folder) {
    Error error;
    Harness harness = {
        .rig = open_device(devices, json_object_get(request, "device"), &error),
        .profile = *profile_find(text_field(request, "profile")),
        .tuning_folder = tuning_folder,
        .retune = json_is_true(json_object_get(request, "retune")),
        .tuning_budget_s = TUNING_SHARE_OF_TIMEOUT * json_number_value(json_object_get(request, "timeout_s")),
        .chosen_buffer_bytes = MIB * (uint64_t)json_integer_value(json_object_get(request, "buffer_mib")),
        .report_stage = send_stage,
    };
    const json_t *jobs = json_object_get(request, "jobs");
    size_t done = 0;
    for (; done < json_array_size(jobs); done++) {
        const json_t *job = json_array_get(jobs, done);
        const char *path = text_field(job, "manifest");
        Manifest *manifest = path ? manifest_load(path, &error) : NULL;
        if (path && !manifest) {
            fputs(error.message, stderr);
            break;
        }
        const Benchmark *benchmark =
            path ? &manifest->benchmark
                 : registry_get((size_t)json_integer_value(json_object_get(job, "index")));
        child_send(json_pack(
            "{so}", "results",
            answer_job(&harness, benchmark, json_integer_value(json_object_get(job, "wanted")), &error)));
        manifest_free(manifest);
    }
    rig_close(harness.rig);
    return done == json_array_size(jobs);
}

int worker_main(char **arguments) {
    json_t *request = child_begin("clfleet-worker", arguments[0]);
    if (!request)
        return EXIT_FAILURE;
    /* First, so that the driver's threads and its pinned memory follow. */
    if (json_object_get(request, "device"))
        placement_bind(text_field(request, "root"),
                       text_field(json_object_get(request, "device"), "pci_address"));
    send_stage("loading the driver");
    Devices devices = devices_enumerate();
    bool ok = true;
    if (json_object_get(request, "device"))
        ok = measure(&devices, request, arguments[1]);
    else
        for (size_t i = 0; i < devices.count; i++)
            child_send(json_pack("{sO}", "device", devices.items[i].description));
    child_send(json_pack("{sb}", "done", true));
    devices_free(&devices);
    json_decref(request);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
