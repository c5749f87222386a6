#include "server/import/file.h"

#include <string.h>

#include "server/import/clpeak.h"
#include "server/import/sheet.h"
#include "server/import/tools.h"

/* Only known endings go, since a host's name may have dots. */
static char *host_of(const char *path) {
    static const char *const ENDINGS[] = {".gz",   ".txt",   ".log", ".out",   ".xml",
                                          ".json", ".jsonl", ".csv", ".clpeak"};
    char *name = text_clean(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        char *dot = strrchr(name, '.');
        if (dot && dot > name && strcasecmp(dot, ENDINGS[i]) == 0)
            *dot = '\0';
    }
    return name;
}

static bool read_clpeak(bool (*read)(Clpeak *, const char *, Error *), const char *text, const Origin *origin,
                        Batch *batch, Error *error) {
    Clpeak clpeak = {batch, .origin = origin};
    return clpeak_finish(&clpeak, read(&clpeak, text, error), error) &&
           ((!origin->model && !origin->device) ||
            fail_invalid(error, "is clpeak's, which takes neither --model nor --device"));
}

/* Whether it is still worth trying a reader, which then names the format. */
static bool may_be(const char *format, Batch *batch, const Error *error) {
    if (error->kind == ERROR_ABSENT)
        text_store(batch->format, format);
    return error->kind == ERROR_ABSENT;
}

static bool read_any(const char *text, const ImportOptions *options, Batch *batch, Error *error) {
    const Origin *origin = &options->origin;
    char first = text[strspn(text, " \t\r\n")];
    error->kind = ERROR_ABSENT;
    if (options->tool)
        return saved_output_read(text, options->tool, origin, batch, error);
    if (first == '<')
        return may_be("clpeak", batch, error) && read_clpeak(clpeak_read_xml, text, origin, batch, error);
    if (first == '{')
        return (may_be("superbench", batch, error) && superbench_read(text, origin, batch, error)) ||
               (may_be("clpeak", batch, error) && read_clpeak(clpeak_read_json, text, origin, batch, error));
    return (may_be("clpeak", batch, error) && read_clpeak(clpeak_read_csv, text, origin, batch, error)) ||
           (may_be("csv", batch, error) && sheet_read(text, options, batch, error)) ||
           (may_be("reframe", batch, error) && reframe_read(text, options, batch, error)) ||
           (may_be("", batch, error) && saved_output_read(text, NULL, origin, batch, error)) ||
           (may_be("clpeak", batch, error) && read_clpeak(clpeak_read_text, text, origin, batch, error));
}

static bool check_dates(const Batch *batch, Error *error) {
    for (size_t i = 0; i < batch->runs.count; i++)
        if (batch->runs.items[i].time < 0 || batch->runs.items[i].time >= END_OF_TIME)
            return fail_invalid(error, "its date is not in the years 1970 to 2099; give --time");
    return true;
}

bool file_read_batch(const char *path, const ImportOptions *options, Batch *batch, Error *error) {
    SourceFile source = {0};
    bool ok = source_read(path, options->encoding, &source, error) &&
              file_read_source(path, &source, options, batch, error);
    buffer_free(&source.content);
    return ok;
}

bool file_read_source(const char *path, const SourceFile *source, const ImportOptions *options, Batch *batch,
                      Error *error) {
    AUTO_FREE char *host = host_of(path);
    ImportOptions own = *options;
    own.origin.host = own.origin.is_host_given ? own.origin.host : host;
    own.origin.time = own.origin.is_time_given ? own.origin.time : source->modified_at;
    if (!read_any(source->text, &own, batch, error))
        return error->kind == ERROR_ABSENT &&
               fail_invalid(
                   error,
                   "is of an unknown kind: neither clpeak's nor CSV with the header "
                   "time,host,device,model,metric,value,unit, nor from SuperBench, ReFrame, nccl-tests, "
                   "nvbandwidth, BabelStream or gpu-burn; give --column for other headers, or "
                   "--manifest for another tool");
    return batch_settle(batch, error) &&
           (batch->values.count > 0 || fail_invalid(error, "holds no measurement")) &&
           check_dates(batch, error);
}
