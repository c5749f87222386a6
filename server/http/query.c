#include "server/http/query.h"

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
    if (!*allowed)
        return fail_invalid(error, "is not a parameter of this route, which takes none");
    AUTO_FREE char *names = text_join(allowed, " ");
    return fail_invalid(error, "is not a parameter of this route, which takes: %s", names);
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
    AUTO(json_t) *filter = json_object();
    Reader reader = {allowed, filter, error, true};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, on_parameter, &reader);
    return reader.ok ? json_incref(filter) : NULL;
}
