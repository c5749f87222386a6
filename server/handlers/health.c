#include "server/handlers/handlers.h"

Reply handle_health(const Request *request) {
    Error error;
    if (!store_execute(request->service->store, "ping", (Parameters){0}, &error))
        return reply_error(&error);
    return reply_json(MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}
