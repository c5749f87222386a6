/* The CSV files. */
#include "server/handlers/handlers.h"
#include "server/http/stream.h"

static Reply download(const Request *request, const Sheet *sheets, const char *disposition) {
    Reply reply = stream_reply(request, sheets, "text/csv; charset=utf-8", "");
    if (reply.status == MHD_HTTP_OK)
        reply_add_header(reply, "Content-Disposition", disposition);
    return reply;
}

Reply handle_measurements_csv(const Request *request) {
    return download(request, SHEETS_OF_MEASUREMENTS, "attachment; filename=\"measurements.csv\"");
}

Reply handle_findings_csv(const Request *request) {
    return download(request, SHEETS_OF_FINDINGS, "attachment; filename=\"findings.csv\"");
}
