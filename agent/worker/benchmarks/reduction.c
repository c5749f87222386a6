/* Adding a large buffer up to one number: tuned, and with the tree that tutorials begin with. */
#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/streaming.h"
#include "agent/worker/verification/tally.h"

#define NAIVE_GROUP 256

enum {
    TUNED,
    NAIVE
};

/* It can be a hundred times slower than the memory, so it gets only as much of the buffer as it can do. */
static void lay_out_naive(void *state, Setup *setup) {
    const Stream *stream = state;
    streaming_cover_part(setup, setup->scale * 1e9, stream->size_bytes);
    setup->work = (double)streaming_words(setup) * sizeof(uint32_t) / 1e9;
}

static bool bind(void *state, const Setup *setup, Error *error) {
    const Stream *stream = state;
    return launch_bind(&setup->launch, ARGUMENTS(ARGUMENT(stream->data), ARGUMENT(stream->tally)), error);
}

static bool verify(void *state, const Setup *setup, size_t launches, Error *error) {
    const Stream *stream = state;
    uint32_t counters[TALLY_COUNTERS],
        expected = (uint32_t)launches * cycle_sum(&stream->cycle, streaming_words(setup));
    return tally_check_launches(stream->rig, stream->tally, launches, error) &&
           tally_read(stream->rig, stream->tally, counters, error) &&
           (counters[TALLY_AUDIT_SUM] == expected ||
            fail_wrong(error, "the sum is %08x, but the host's is %08x", counters[TALLY_AUDIT_SUM],
                       expected));
}

static bool run(const Harness *harness, Results *results, Error *error) {
    static const char *const COMBINES[] = {"atomics", "tree"};
    Stream stream;
    if (!stream_create(harness, &stream, &results->of[TUNED], error))
        return false;
    /* A CPU pays dearly for each of a tree's barriers. */
    const Axis combine = {"combine", stream.rig->device->is_cpu ? 1 : 2, {0, 1}, COMBINES};
    Experiment experiment = {
        .source.file = "reduction.cl",
        .kernel = "sum_tuned",
        .space = streaming_space(stream.rig->device, combine, (Shape){{0, STRIDED, 8, 8}, 256}),
        .size = stream.size_bytes,
        .state = &stream,
        .lay_out = stream_lay_out,
        .bind = bind,
        .reset = stream_reset,
        .verify = verify,
    };
    if (results->wanted[TUNED] && !experiment_measure(harness, &experiment, &results->of[TUNED], NULL, error))
        result_fail(&results->of[TUNED], error);
    experiment.kernel = "sum_naive";
    experiment.space =
        (Space){.axes = {{.name = "combine"}, {.name = "pattern"}, {.name = "width"}, {.name = "items"}},
                .start = {{0, INTERLEAVED, 1, 1}, NAIVE_GROUP}};
    experiment.launch_s = USUAL_LAUNCH_S;
    experiment.lay_out = lay_out_naive;
    if (!results->wanted[NAIVE] ||
        !experiment_measure(harness, &experiment, &results->of[NAIVE], NULL, error))
        return !results->wanted[NAIVE];
    if (results->of[TUNED].value > 0)
        result_add_note(
            &results->of[NAIVE],
            "The tuned sum is %s times as fast as the naive tree, which spends a work-item and a barrier at "
            "each level on every word.",
            label_number(results->of[TUNED].value / results->of[NAIVE].value).text);
    return true;
}

const Benchmark REDUCTION_BENCHMARKS[] = {
    {run, .effort = EFFORT_PEAK, .is_slow_to_build = true,
     .metrics = {{"reduction.sum", 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER,
                  "Adding a buffer of 32-bit words up to one number, tuned."},
                 {"reduction.naive", 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER,
                  "The same with a plain tree and one word for each work-item."}}},
    {0},
};
