#include <string.h>

#include "common/embedded.h"
#include "common/tools/output.h"
#include "server/import/source.h"
#include "server/import/tools.h"

extern const Embedded EMBEDDED_COMMANDS[];

typedef struct {
    const ToolOutput *output;
    const Origin *origin;
    Batch *batch;
    Digest identity;
} Reader;

/* Of all of the output, since one device's part may be the same from day to day. */
static Digest identify(const ToolOutput *output, const Origin *origin) {
    AUTO(Buffer) all = {0};
    buffer_append_text(&all, output->tool->name);
    for (const Match *m = output->matches.items; m < output->matches.items + output->matches.count; m++)
        buffer_format(&all, "\n%d %s %.9g", m->device,
                      m->metric                   ? m->metric
                      : m->rule->kind > RULE_PASS ? m->text
                                                  : "",
                      m->value);
    return origin_identify(origin, all.data);
}

static const char *model_of(const Reader *reader, int device) {
    const char *own = text_field(reader->output->models, text_of_integer(device).text);
    return origin_model(reader->origin, own && *own ? own : text_field(reader->output->variables, "model"),
                        reader->batch);
}

static bool add_run(const Reader *reader, int device, size_t *number, Error *error) {
    const ToolOutput *output = reader->output;
    const char *driver = text_field(output->variables, "driver");
    size_t count = json_object_size(output->models);
    AUTO(Buffer) uid = {0}, model = {0};
    if (!output->tool->is_for_host && reader->origin->device) {
        buffer_append_text(&uid, reader->origin->device);
    } else if (!output->tool->is_for_host) {
        origin_append_slug(&uid, model_of(reader, device), '-');
        buffer_append_text(&uid, "-0");
    } else if (device == ALL_DEVICES) {
        buffer_append_text(&uid, WHOLE_HOST);
        buffer_format(&model, count ? "host of %zu \xC3\x97 " : "host of ", count);
    } else {
        buffer_format(&uid, "gpu%d", device);
    }
    buffer_append_text(&model, model_of(reader, device));
    return batch_add_run(reader->batch,
                         (BatchRun){{reader->origin->host, uid.data, output->tool->name},
                                    model.data,
                                    driver ? driver : "",
                                    .time = reader->origin->time,
                                    .identity = reader->identity.hex,
                                    .line = 1},
                         number, error);
}

/* A failure that the tool tells of is a result. Output that does not match may only be a bad copy. */
static bool add_device(const Reader *reader, int device, Error *error) {
    const ToolOutput *output = reader->output;
    AUTO_FREE char *name = text_format(COMMAND_PREFIX "%s", output->tool->name);
    Error failure;
    size_t run = 0;
    bool has_passed = output_check_marks(output, device, &failure);
    bool ok = (!has_passed || output_check_whole(output, device, error)) &&
              add_run(reader, device, &run, error) &&
              batch_add_verdict(reader->batch, run, name, has_passed ? NULL : &failure, error);
    for (const Match *m = output->matches.items;
         ok && has_passed && m < output->matches.items + output->matches.count; m++)
        if (m->metric && m->device == device)
            ok = batch_add_value(reader->batch, run,
                                 (BatchSeries){m->metric, m->unit, 1, m->is_lower_better,
                                               AREA_NAMES[m->rule->area], output->tool->description,
                                               .line = m->line},
                                 m->value, error);
    return ok;
}

/* The host, if any figure is the host's. And where a rule is about devices, each one that the output names.
 */
static json_t *list_devices(const ToolOutput *output) {
    const Tool *tool = output->tool;
    json_t *devices = json_object();
    for (const Rule *rule = tool->rules.items; rule < tool->rules.items + tool->rules.count; rule++)
        if (rule->device && output->tool->is_for_host)
            json_object_update(devices, output->models);
    for (const Match *m = output->matches.items; m < output->matches.items + output->matches.count; m++)
        if (m->metric || m->device != ALL_DEVICES)
            json_object_set_new(devices, text_of_integer(m->device).text, json_null());
    if (json_object_size(devices) == 0)
        json_object_set_new(devices, text_of_integer(ALL_DEVICES).text, json_null());
    return devices;
}

static bool read_by(const Tool *tool, const char *text, const Origin *origin, Batch *batch, Error *error) {
    AUTO(ToolOutput) output = {.tool = tool};
    AUTO_FREE char *tidy = text_copy(text);
    source_tidy(tidy);
    output_read(&output, tidy);
    const Reader reader = {&output, origin, batch, identify(&output, origin)};
    AUTO(json_t) *devices = list_devices(&output);
    bool ok = !origin->device || !tool->is_for_host ||
              fail_invalid(error, "--device is for the output of one device");
    for (void *each = json_object_iter(devices); ok && each; each = json_object_iter_next(devices, each)) {
        ok = add_device(&reader, (int)strtol(json_object_iter_key(each), NULL, 10), error);
    }
    text_store(batch->format, tool->name);
    return ok || fail_within(error, "read as the output of %s", tool->name);
}

bool saved_output_read(const char *text, const Tool *tool, const Origin *origin, Batch *batch, Error *error) {
    Tool *found = NULL;
    bool ok = true;
    for (const Embedded *file = EMBEDDED_COMMANDS; ok && !tool && file->name; file++) {
        Tool *shipped = allocated(tool_parse(file->name, file->data, error));
        bool is_recognised = output_is_recognised(shipped, text);
        if (is_recognised && found)
            ok =
                fail_invalid(error, "holds the output of both %s and %s; split it, or choose with --manifest",
                             found->name, shipped->name);
        if (is_recognised && !found)
            found = shipped;
        else
            tool_free(shipped);
    }
    tool = tool ? tool : found;
    ok = ok && (tool ? read_by(tool, text, origin, batch, error)
                     : fail_as(error, ERROR_ABSENT, "no manifest recognises it"));
    tool_free(found);
    return ok;
}
