/* A JSON object for each node, with a number under BENCHMARK/METRIC or BENCHMARK/METRIC:RANK. It names no
 * unit, model or time. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/units.h"
#include "server/import/source.h"
#include "server/import/tools.h"

#define PLATFORM "SuperBench"
#define PREFIX "superbench."
#define MOST_GPU 999
#define FLAGS (FNM_CASEFOLD | FNM_EXTMATCH)

/* From its manual, and the names of its releases before 0.4. The first that fits; no unit for what is no
 * speed. */
static const struct {
    const char *pattern, *unit;
    Area area;
} UNITS[] = {
    {"@(monitor|tcp-connectivity|gpu-burn)*/*", NULL, AREA_OTHER},
    {"*@(/threads|_bs|_error|_allocated)", NULL, AREA_OTHER},
    /* With two decimals these say little of a small message, and its time is there too. */
    {"[nr]ccl-bw*/*_[0-9]?([0-9])?([0-9])?([0-9])?([0-9])?([0-9])_@(alg|bus)bw", NULL, AREA_OTHER},
    {"[nr]ccl-bw*/*_[0-9]?([0-9])?([0-9])?([0-9])?([0-9])?([0-9])_time", "us", AREA_LAUNCH},
    {"[nr]ccl-bw*/*_time", "us", AREA_OTHER},
    {"kernel-launch*/*", "ms", AREA_LAUNCH},
    {"gemm-flops*/*int[0-9]*", "GOP/s", AREA_COMPUTE},
    {"gemm-flops*/*", "GFLOP/s", AREA_COMPUTE},
    {"@(cu|hip)blaslt-gemm*/*_flops", "TFLOP/s", AREA_COMPUTE},
    {"cu@(blas|dnn)-function*/*", "us", AREA_COMPUTE},
    {"cpu-hpl*/*throughput", "GFLOP/s", AREA_OTHER},
    {"cpu-@(hpl|stream)*/*time*", "s", AREA_OTHER},
    {"cpu-@(stream|memory)*/*@(throughput|bw)", "MB/s", AREA_OTHER},
    {"@(cpu-memory|nvbandwidth)*/*_lat", "ns", AREA_OTHER},
    {"disk-benchmark*/*_iops", "IOPS", AREA_OTHER},
    {"disk-benchmark*/*_lat_ns*", "ns", AREA_OTHER},
    {"gpcnet*/*_x_*", NULL, AREA_OTHER},
    {"gpcnet*/*_bw_*", "MiB/s", AREA_OTHER},
    {"gpcnet*/*_@(lat|time)_*", "us", AREA_OTHER},
    {"ib-loopback*/*_avg_*", "MB/s", AREA_OTHER},
    {"ib-traffic*/*_lat*", "us", AREA_OTHER},
    {"mem-bw*/d2d*", "GB/s", AREA_MEMORY},
    {"@(mem-bw|gpu-sm-copy-bw)*/*", "GB/s", AREA_LINK},
    {"@(gpu-copy-bw|nvbandwidth)*/*cpu*_bw", "GB/s", AREA_LINK},
    {"@(gpu-copy-bw|gpu-stream|nvbandwidth|ib-loopback|ib-traffic|[nr]ccl-bw)*/*bw*(_*)", "GB/s", AREA_OTHER},
    {"*/*_tflops*", "TFLOP/s", AREA_OTHER},
    {"*/*throughput*", "samples/s", AREA_OTHER},
    {"*/*step?(_)time*", "ms", AREA_OTHER},
    {"*@(matmul|overlap|-inference)*/*", "ms", AREA_OTHER},
};

/* The benchmarks whose rank is a GPU. That of others may be a CPU, a network card or a number of the lab's
 * own. */
static const char BY_GPU[] =
    "@(kernel-launch|gemm-flops|cublas|hipblas|cudnn|mem-bw|gpu-stream|tensorrt-inference|"
    "ort-inference|?(pytorch-)matmul|?(pytorch-)computation-communication-overlap)*/*";

typedef struct {
    const Origin *origin;
    Batch *batch;
    json_t *measured; /* the keys that some node has a figure for */
    json_t *left_out; /* how many, under the reason */
    /* Of the node that is being read. */
    const char *host;
    size_t line;
    Digest identity;
    json_t *verdicts; /* under device and benchmark: why it failed, or "" */
} Reader;

static bool is_like(const char *key, const char *pattern) {
    return fnmatch(pattern, key, FLAGS) == 0;
}

static bool add_run(const Reader *reader, const char *uid, size_t *number, Error *error) {
    AUTO_FREE char *model = text_format("%s%s", text_equal(uid, WHOLE_HOST) ? "host of " : "",
                                        origin_model(reader->origin, NULL, reader->batch));
    return batch_add_run(reader->batch,
                         (BatchRun){{reader->host, uid, PLATFORM},
                                    model,
                                    "",
                                    .time = reader->origin->time,
                                    .identity = reader->identity.hex,
                                    .line = reader->line},
                         number, error);
}

static void leave_out(const Reader *reader, const char *key, const char *reason) {
    AUTO_FREE char *text = text_format("%.*s %s", (int)strcspn(key, "/"), key, reason);
    json_object_set_new_nocheck(reader->left_out, text,
                                json_integer(fields_integer(reader->left_out, text) + 1));
}

/* False if the key is no verdict. */
static bool note_verdict(const Reader *reader, const char *uid, const char *name, const char *key,
                         const json_t *value) {
    bool is_good_at_zero = is_like(name, "*/@(return_code|abort|*_failed_count)"),
         is_check = is_like(name, "*@(_pass|_correctness)");
    if (!is_good_at_zero && !is_check)
        return false;
    AUTO_FREE char *place = text_format("%s %.*s", uid, (int)(strrchr(name, '/') - name), name);
    bool has_failed =
        !json_is_number(value) || (is_check ? json_number_value(value) != 1 : json_number_value(value) != 0);
    if (!json_string_length(json_object_get(reader->verdicts, place)))
        json_object_set_new(reader->verdicts, place,
                            has_failed ? json_sprintf("SuperBench gives %s as %g", key,
                                                      json_is_number(value) ? json_number_value(value) : NAN)
                                       : json_string(""));
    return true;
}

static bool add_figure(const Reader *reader, const char *key, const json_t *value, Error *error) {
    const char *colon = strrchr(key, ':');
    long long rank = 0;
    bool has_rank = colon && colon > strrchr(key, '/');
    bool is_of_gpu = has_rank && text_to_number(colon + 1, 0, MOST_GPU, &rank) && is_like(key, BY_GPU);
    AUTO_FREE char *name = text_format("%.*s", has_rank ? (int)(colon - key) : (int)strlen(key), key),
                   *metric = text_format(PREFIX "%s", is_of_gpu ? name : key),
                   *uid = is_of_gpu ? text_format("gpu%lld", rank) : text_copy(WHOLE_HOST);
    size_t kind = 0, run = 0;
    if (note_verdict(reader, uid, name, key, value))
        return true;
    while (kind < COUNT_OF(UNITS) && !is_like(name, UNITS[kind].pattern))
        kind++;
    if (kind < COUNT_OF(UNITS) && UNITS[kind].unit && !json_is_number(value) && !json_is_null(value))
        return fail_invalid(error, "%s: is not a number", key);
    const char *reason = kind == COUNT_OF(UNITS)                    ? "whose unit is not known"
                         : !UNITS[kind].unit                        ? "that tell little or nothing of speed"
                         : !json_object_get(reader->measured, name) ? "that no node has measured"
                                                                    : NULL;
    if (reason) {
        leave_out(reader, key, reason);
        return true;
    }
    double number = json_number_value(value);
    AUTO_FREE char *failure = number > 0 ? NULL
                                         : text_format("SuperBench gives %g, where others have a figure",
                                                       json_is_number(value) ? number : NAN);
    return add_run(reader, uid, &run, error) &&
           batch_add_result(reader->batch,
                            (BatchSeries){metric, UNITS[kind].unit, 1, unit_is_lower_better(UNITS[kind].unit),
                                          AREA_NAMES[UNITS[kind].area], .line = reader->line},
                            (BatchValue){.run = run, .value = failure ? 0 : number, .failure = failure},
                            error);
}

static bool add_verdicts(const Reader *reader, Error *error) {
    const char *place = NULL;
    const json_t *reason = NULL;
    json_object_foreach (reader->verdicts, place, reason) {
        AUTO_FREE char *uid = text_format("%.*s", (int)strcspn(place, " "), place),
                       *name = text_format(PREFIX "%s", strchr(place, ' ') + 1);
        Error failure = {ERROR_FAILED, ""};
        size_t run = 0;
        text_store(failure.message, json_string_value(reason));
        if (!add_run(reader, uid, &run, error) ||
            !batch_add_verdict(reader->batch, run, name, *failure.message ? &failure : NULL, error))
            return false;
    }
    return true;
}

static bool add_node(Reader *reader, json_t *node, Error *error) {
    AUTO_FREE char *figures = allocated(json_dumps(node, JSON_SORT_KEYS | JSON_REAL_PRECISION(9)));
    const char *key = NULL;
    const json_t *value = NULL;
    reader->host = text_field(node, "node") ? text_field(node, "node") : reader->origin->host;
    reader->identity = origin_identify(reader->origin, figures);
    json_object_clear(reader->verdicts);
    if (text_field(node, "node") && reader->origin->is_host_given)
        return fail_invalid(error, "names its own host; --host is for one node's results-summary.json");
    json_object_foreach (node, key, value)
        if (strchr(key, '/') && !add_figure(reader, key, value, error))
            return false;
    return add_verdicts(reader, error);
}

static bool note_keys(json_t *node, json_t *measured) {
    const char *key = NULL;
    const json_t *value = NULL;
    bool has_metric = false;
    json_object_foreach (node, key, value) {
        const char *slash = strrchr(key, '/');
        has_metric |= slash != NULL;
        if (slash && json_number_value(value) > 0)
            json_object_setn_new(measured, key,
                                 strchr(slash, ':') ? (size_t)(strrchr(slash, ':') - key) : strlen(key),
                                 json_null());
    }
    return has_metric || text_field(node, "node");
}

/* Gives [line, node] for each. */
static bool parse_nodes(const char *text, json_t *nodes, json_t *measured, Error *error) {
    size_t line = 1;
    for (const char *counted = text, *end = text + strlen(text); *(text += strspn(text, " \t\r\n"));) {
        for (; text_next_line(counted) <= text; counted = text_next_line(counted))
            line++;
        json_error_t problem;
        AUTO(json_t) *node =
            json_loadb(text, (size_t)(end - text),
                       JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &problem);
        if (!note_keys(node, measured))
            return fail_as(error, json_array_size(nodes) ? ERROR_INVALID : ERROR_ABSENT, "line %zu: %s%s",
                           line,
                           node ? "is not a node's results" : "is not JSON: ", node ? "" : problem.text);
        json_array_append_new(nodes, json_pack("[IO]", (json_int_t)line, node));
        text += problem.position;
    }
    return true;
}

bool superbench_read(const char *text, const Origin *origin, Batch *batch, Error *error) {
    AUTO_FREE char *mended = source_without_bare_words(text, "\":", " ", "-NaInfity");
    AUTO(json_t) *nodes = json_array(), *measured = json_object(), *left_out = json_object(),
                 *verdicts = json_object();
    Reader reader = {origin, batch, measured, left_out, .verdicts = verdicts};
    bool ok = parse_nodes(mended, nodes, measured, error) &&
              (!origin->device || fail_invalid(error, "--device is for the output of one device"));
    for (size_t i = 0; ok && i < json_array_size(nodes); i++) {
        reader.line = (size_t)json_integer_value(json_array_get(json_array_get(nodes, i), 0));
        ok = add_node(&reader, json_array_get(json_array_get(nodes, i), 1), error) ||
             fail_within(error, "line %zu", reader.line);
    }
    const char *reason = NULL;
    const json_t *count = NULL;
    json_object_foreach (left_out, reason, count)
        texts_add(&batch->skipped, text_format("skipped %lld figure%s of %s", json_integer_value(count),
                                               text_plural((size_t)json_integer_value(count)), reason));
    return ok;
}
