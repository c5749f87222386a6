#include "server/import/file.h"

#include <string.h>

#include "server/import/clpeak.h"
#include "server/import/sheet.h"

/* Only known endings go, since a host's name may have dots. */
static char *host_of(const char *path) {
    static const char *const ENDINGS[] = {".gz", ".txt", ".log", ".out", ".xml", ".json", ".csv", ".clpeak"};
    char *name = text_clean(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        char *dot = strrchr(name, '.');
        if (dot && dot > name && strcasecmp(dot, ENDINGS[i]) == 0)
            *dot = '\0';
    }
    return name;
}

static bool read_any(const char *text, const ImportOptions *options, Clpeak *clpeak, Error *error) {
    const char *start = text + strspn(text, " \t\r\n");
    if (*start == '<')
        return clpeak_read_xml(clpeak, text, error);
    if (*start == '{')
        return clpeak_read_json(clpeak, text, error);
    bool ok = clpeak_read_csv(clpeak, text, error);
    ok = ok || (error->kind == ERROR_ABSENT && sheet_read(text, options, clpeak->batch, error));
    ok = ok || (error->kind == ERROR_ABSENT && clpeak_read_text(clpeak, text, error));
    return ok ||
           (error->kind == ERROR_ABSENT &&
            fail_invalid(
                error,
                "is neither clpeak's nor CSV with the header time,host,device,model,metric,value,unit"));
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
    AUTO_FREE char *host = options->host ? text_copy(options->host) : host_of(path);
    Clpeak clpeak = {.batch = batch,
                     .host = host,
                     .time = options->has_time ? options->time : source->modified_at,
                     .is_time_given = options->has_time};
    return clpeak_finish(&clpeak, read_any(source->text, options, &clpeak, error), error) &&
           batch_settle(batch, error) &&
           (batch->values.count > 0 || fail_invalid(error, "holds no measurement")) &&
           (!clpeak.has_device || (clpeak.time >= 0 && clpeak.time < END_OF_TIME) ||
            fail_invalid(error, "its date is not in the years 1970 to 2099; give --time"));
}
