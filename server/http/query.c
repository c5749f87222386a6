#include "server/http/query.h"

#include <stdlib.h>

#include "server/store/filter.h"

typedef struct {
    const char *const *allowed;
    json_t *filter;
    Error *error;
    bool ok;
} Reader;

static bool check_allowed(const char *const *allowed, const char *name, Error *error) {
    if (text_index(name, allowed) >= 0)
        return true;
    char *names = text_join(allowed, " ");
    error_set(error, ERROR_INVALID, "is not a parameter of this route, which takes: %s", names);
    free(names);
    return false;
}

static enum MHD_Result on_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value) {
    Reader *reader = context;
    (void)kind;
    if (!*name && !value)
        return MHD_YES; /* a stray & */
    reader->ok = (check_allowed(reader->allowed, name, reader->error) &&
                  filter_add(reader->filter, name, value, reader->error)) ||
                 fail_within(reader->error, "%s", name);
    return reader->ok ? MHD_YES : MHD_NO;
}

json_t *query_read(const Request *request, const char *const *allowed, Error *error) {
    Reader reader = {allowed, json_object(), error, true};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, on_parameter, &reader);
    if (reader.ok)
        return reader.filter;
    json_decref(reader.filter);
    return NULL;
}
