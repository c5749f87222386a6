#include "server/http/server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "common/document.h"
#include "common/log.h"
#include "server/http/routes.h"

#define MAX_CONNECTIONS 2048U
#define THREAD_STACK_BYTES ((size_t)MIB) /* jansson recurses, 2,048 levels at most */
#define IDLE_TIMEOUT_S 30U
/* The idle timeout never ends a client that trickles. */
#define REQUEST_DEADLINE_S 120
/* A client that is still sending would miss an early 413, so a body is read and dropped up to here. */
#define MOST_DROPPED_BYTES (16 * DOCUMENT_MAX_BYTES)

static const char *const SECURITY_HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
};

typedef struct {
    Request request;
    double deadline_s;
    uint64_t received_bytes;
    bool url_holds_nul;
} Exchange;

/* The only callback that sees the URL before %00 has cut it short. */
static void *begin_exchange(void *service, const char *url, struct MHD_Connection *connection) {
    Exchange *exchange = allocated(malloc(sizeof *exchange));
    *exchange = (Exchange){
        .request = {.service = service, .connection = connection},
        .deadline_s = clock_seconds() + REQUEST_DEADLINE_S,
        .url_holds_nul = url && strstr(url, "%00"),
    };
    buffer_append_text(&exchange->request.body, "");
    return exchange;
}

static void end_exchange(void *unused, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code) {
    Exchange *exchange = *state;
    (void)unused, (void)connection, (void)code;
    if (exchange)
        buffer_free(&exchange->request.body);
    free(exchange);
    *state = NULL;
}

static enum MHD_Result send_reply(const Request *request, Reply reply) {
    for (size_t i = 0; i < COUNT_OF(SECURITY_HEADERS); i++)
        reply_add_header(reply, SECURITY_HEADERS[i][0], SECURITY_HEADERS[i][1]);
    if (!MHD_get_response_header(reply.response, "Cache-Control"))
        reply_add_header(reply, "Cache-Control", "no-store");
    log_debug("%s %s %u", request->method, request->path, reply.status);
    enum MHD_Result queued = MHD_queue_response(request->connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    return queued;
}

static Reply too_large(void) {
    return reply_problem(PROBLEM_TOO_LARGE, "the body is larger than %d MiB",
                         (int)(DOCUMENT_MAX_BYTES / MIB));
}

static bool can_refuse_unread(const Request *request) {
    const char *length = request_header(request, "Content-Length");
    uint64_t announced_bytes = length ? strtoull(length, NULL, 10) : 0;
    return announced_bytes > (request_header(request, "Expect") ? DOCUMENT_MAX_BYTES : MOST_DROPPED_BYTES);
}

static enum MHD_Result receive(Exchange *exchange, const char *data, size_t *size) {
    exchange->received_bytes += *size;
    if (exchange->received_bytes <= DOCUMENT_MAX_BYTES)
        buffer_append(&exchange->request.body, data, *size);
    *size = 0;
    return exchange->received_bytes <= MOST_DROPPED_BYTES && clock_seconds() < exchange->deadline_s ? MHD_YES
                                                                                                    : MHD_NO;
}

/* Called once for the headers, once for each piece of the body, and once at the end. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data, size_t *size,
                                  void **state) {
    Exchange *exchange = *state;
    Request *request = &exchange->request;
    (void)unused, (void)connection, (void)version;
    if (!request->method) {
        request->method = method;
        request->path = path;
        return can_refuse_unread(request) ? send_reply(request, too_large()) : MHD_YES;
    }
    if (*size > 0)
        return receive(exchange, data, size);
    if (exchange->received_bytes > DOCUMENT_MAX_BYTES)
        return send_reply(request, too_large());
    if (exchange->url_holds_nul)
        return send_reply(request, reply_problem(PROBLEM_BAD_PARAMETER, "the URL must not hold %%00"));
    return send_reply(request, routes_dispatch(request));
}

/* The usual soft limit of 1,024 files is less than a fleet that reports at once. */
static void raise_file_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

struct MHD_Daemon *server_start(int listening_fd, const Service *service, Error *error) {
    const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    raise_file_limit();
    // clang-format off
    struct MHD_Daemon *server = MHD_start_daemon(flags, 0, NULL, NULL, on_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, listening_fd,
        MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, service,
        MHD_OPTION_NOTIFY_COMPLETED, end_exchange, NULL,
        MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S,
        MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES,
        MHD_OPTION_END);
    // clang-format on
    if (!server)
        error_set(error, ERROR_FAILED, "cannot start the HTTP server: %m");
    return server;
}

void server_stop(struct MHD_Daemon *server) {
    MHD_stop_daemon(server);
}
