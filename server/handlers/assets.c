/* The dashboard's files and the API's description, from the binary. */
#include <string.h>

#include "common/documents/signing.h"
#include "common/embedded.h"
#include "server/handlers/handlers.h"

extern const Embedded EMBEDDED_WEB[];

static const char *type_of(const char *name) {
    static const char *const TYPES[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (text_ends_with(name, TYPES[i][0]))
            return TYPES[i][1];
    return "application/octet-stream";
}

Reply handle_asset(const Request *request) {
    const Embedded *file = embedded_find(EMBEDDED_WEB, *request->argument ? request->argument : "index.html");
    if (!file)
        return reply_problem(PROBLEM_NOT_FOUND, "there is no file %s", request->path);
    AUTO_FREE char *tag = text_format("\"%.32s\"", digest_of(file->data, file->size).hex);
    const char *held = request_header(request, "If-None-Match");
    /* libmicrohttpd sends no body with a 304. */
    Reply reply =
        reply_with(held && strstr(held, tag) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, type_of(file->name),
                   MHD_create_response_from_buffer(file->size, (void *)file->data, MHD_RESPMEM_PERSISTENT));
    reply_add_header(reply, "ETag", tag);
    reply_add_header(reply, "Cache-Control", "no-cache"); /* kept, but checked, so an upgrade shows at once */
    return reply;
}

Reply handle_openapi(const Request *request) {
    const Embedded *file = embedded_find(EMBEDDED_WEB, "openapi.json");
    (void)request;
    return reply_bytes(MHD_HTTP_OK, TYPE_JSON, file->data, file->size);
}
