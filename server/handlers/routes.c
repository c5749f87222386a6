#include "server/handlers/routes.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/log.h"
#include "server/handlers/route_table.h"
#include "server/http/query.h"
#include "server/http/tally.h"
#include "server/store/filter.h"

/* The last is for requests that no route takes. */
static Tally tallies[MOST_ROUTES + 1];

static Reply follow(const Route *route, Request *request) {
    Reply refusal;
    Error error;
    if (!access_check(request, route->access, &refusal))
        return refusal;
    if (route->parameters && !(request->filter = query_read(request, route->parameters, &error)))
        return reply_problem(PROBLEM_BAD_PARAMETER, "%s", error.message);
    /* A person waits for a page, and no one for an upload. So while a page is made, uploads go in single
     * file. */
    bool is_awaited = route->access == ACCESS_READ;
    if (is_awaited)
        gate_narrow(request->service->writers);
    request->query = route->query;
    request->act = route->act;
    Reply reply = filter_follow_renames(request->filter, request->service->store, &error)
                      ? route->handle(request)
                      : reply_error(&error);
    if (is_awaited)
        gate_widen(request->service->writers);
    if (route->access >= ACCESS_OPERATE && !text_equal(route->method, "GET") &&
        reply.status < MHD_HTTP_BAD_REQUEST)
        log_info("%s %s by %s", request->method, request->path, request->actor.json);
    json_decref(request->filter);
    return reply;
}

static Reply refuse(const Request *request, const char *allowed) {
    if (!allowed)
        return reply_problem(PROBLEM_NOT_FOUND, "there is no route %s", request->path);
    Reply reply =
        reply_problem(PROBLEM_WRONG_METHOD, "%s takes %s, not %s", request->path, allowed, request->method);
    reply_add_header(reply, "Allow", allowed);
    return reply;
}

Reply routes_dispatch(Request *request) {
    /* libmicrohttpd leaves the body out of a reply to HEAD. */
    const char *method = text_equal(request->method, "HEAD") ? "GET" : request->method;
    AUTO(Buffer) allowed = {0};
    Reply reply = {0};
    Tally *tally = &tallies[MOST_ROUTES];
    double start_s = clock_seconds();
    for (const Route *route = ROUTES; route->method && !reply.status; route++) {
        request->argument = route_match(route, request->path);
        if (!request->argument)
            continue;
        if (text_equal(route->method, method)) {
            reply = follow(route, request);
            tally = &tallies[route - ROUTES];
        }
        buffer_append_text(&allowed, allowed.size ? ", " : "");
        buffer_append_text(&allowed, route->method);
        free(request->argument);
    }
    if (!reply.status)
        reply = refuse(request, allowed.data);
    tally_add(tally, reply.status, clock_seconds() - start_s);
    return reply;
}

void routes_report(Buffer *text) {
    TallyOfRoute named[COUNT_OF(tallies)];
    size_t count = 0;
    for (; ROUTES[count].method; count++)
        named[count] = (TallyOfRoute){ROUTES[count].method, ROUTES[count].pattern, &tallies[count]};
    named[count] = (TallyOfRoute){"other", "other", &tallies[MOST_ROUTES]};
    tally_report(named, count + 1, text);
}
