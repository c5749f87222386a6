/* The documents of server/views, and the report. */
#include "server/handlers/handlers.h"
#include "server/report/report.h"
#include "server/store/filter.h"
#include "server/views/views.h"

static Reply reply_view(const Request *request, View *view, bool describe) {
    Survey survey = {0};
    Error error;
    Paging paging = {filter_cursor(request->filter), filter_limit(request->filter)};
    if (!gate_enter(request->service->viewers, 1, SERVICE_PATIENCE_S))
        return reply_busy();
    Reply reply = survey_load(request->service->store, request->filter, describe, &survey, &error)
                      ? reply_json(MHD_HTTP_OK, view(&survey, request->filter, paging))
                      : reply_error(&error);
    survey_free(&survey);
    gate_leave(request->service->viewers, 1);
    return reply;
}

Reply handle_standings(const Request *request) {
    return reply_view(request, view_standings, filter_names_few(request->filter));
}

Reply handle_distribution(const Request *request) {
    if (!json_object_get(request->filter, "metric"))
        return reply_problem(PROBLEM_BAD_PARAMETER, "metric: is needed");
    return reply_view(request, view_distribution, true);
}

Reply handle_heat_map(const Request *request) {
    return reply_view(request, view_heat_map, false);
}

Reply handle_comparison(const Request *request) {
    Error error;
    if (!json_object_get(request->filter, "of"))
        return reply_problem(PROBLEM_BAD_PARAMETER, "of: is needed, once for each device, host or run");
    json_t *comparison = view_comparison(request->service->store, request->filter, &error);
    return comparison ? reply_json(MHD_HTTP_OK, comparison) : reply_error(&error);
}

Reply handle_moves(const Request *request) {
    Error error;
    if (!filter_names_few(request->filter))
        return reply_problem(PROBLEM_BAD_PARAMETER, "device_id or host is needed");
    json_t *moves = view_moves(request->service->store, request->filter, &error);
    return moves ? reply_json(MHD_HTTP_OK, moves) : reply_error(&error);
}

Reply handle_report(const Request *request) {
    AUTO(Buffer) page = {0};
    Acceptance verdict = ACCEPTANCE_UNTESTED;
    Error error;
    if (!report_check_filter(request->filter, &error))
        return reply_problem(PROBLEM_BAD_PARAMETER, "%s", error.message);
    if (!gate_enter(request->service->viewers, 1, SERVICE_PATIENCE_S))
        return reply_busy();
    bool ok = report_make(request->service->store, request->filter, &page, &verdict, &error);
    gate_leave(request->service->viewers, 1);
    if (!ok)
        return reply_error(&error);
    Reply reply = reply_bytes(MHD_HTTP_OK, "text/html; charset=utf-8", page.data, page.size);
    reply_add_header(reply, REPORT_VERDICT_HEADER, ACCEPTANCE_NAMES[verdict]);
    reply_add_header(reply, "Content-Security-Policy", REPORT_POLICY "; frame-ancestors 'none'");
    return reply;
}
