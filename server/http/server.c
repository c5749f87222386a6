#include "server/http/server.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/documents/document.h"
#include "common/os/clock.h"
#include "common/os/log.h"
#include "server/http/connections.h"
#include "server/threads/periodic.h"

#define THREAD_STACK_BYTES ((size_t)MIB)
#define CHECK_S 0.25
#define DRAIN_S 20
#define DRAIN_POLL_S 0.02
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"
/* A client that is still sending would miss an early 413, so a body is read and dropped up to here. */
#define MOST_DROPPED_BYTES (16 * DOCUMENT_MAX_BYTES)
/* Of all bodies in memory. Others wait in their sockets, except for those as small as a check-in. */
#define BODY_BUDGET_BYTES (32 * MIB)
#define SMALL_BODY_BYTES 16384

struct Server {
    Service *service;
    Dispatch *dispatch;
    struct MHD_Daemon *daemon;
    Connections *connections;
    Periodic *checks;
    Gate *bodies;
    int listening_fd; /* once the daemon has given it back; else -1 */
    atomic_bool is_draining;
};

static const char *const SECURITY_HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
};

typedef struct {
    Request request;
    uint64_t received_bytes;
    size_t reserved_bytes; /* of the budget */
    bool url_holds_nul;
} Exchange;

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code) {
    Server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED && server->service->certificate)
        certificate_present(
            server->service->certificate,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = connections_add(
            server->connections,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        connections_remove(server->connections, *client);
}

static void set_phase(const Server *server, struct MHD_Connection *connection, Phase phase) {
    connections_set_phase(
        server->connections,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context, phase);
}

/* The only callback that sees the URL before %00 has cut it short. */
static void *begin_exchange(void *context, const char *url, struct MHD_Connection *connection) {
    const Server *server = context;
    Exchange *exchange = allocated(malloc(sizeof *exchange));
    *exchange = (Exchange){
        .request = {.service = server->service, .connection = connection},
        .url_holds_nul = url && strstr(url, "%00"),
    };
    buffer_append_text(&exchange->request.body, "");
    return exchange;
}

static void end_exchange(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code) {
    const Server *server = context;
    Exchange *exchange = *state;
    (void)code;
    set_phase(server, connection, PHASE_WAITING);
    if (!exchange)
        return;
    buffer_free(&exchange->request.body);
    if (exchange->reserved_bytes)
        gate_leave(server->bodies, exchange->reserved_bytes);
    free(exchange);
    *state = NULL;
}

static enum MHD_Result send_reply(const Server *server, const Request *request, Reply reply) {
    for (size_t i = 0; i < COUNT_OF(SECURITY_HEADERS); i++)
        if (!MHD_get_response_header(reply.response, SECURITY_HEADERS[i][0]))
            reply_add_header(reply, SECURITY_HEADERS[i][0], SECURITY_HEADERS[i][1]);
    if (!MHD_get_response_header(reply.response, "Cache-Control"))
        reply_add_header(reply, "Cache-Control", "no-store");
    if (server->is_draining)
        reply_add_header(reply, "Connection", "close");
    log_debug("%s %s %u", request->method, request->path, reply.status);
    enum MHD_Result queued = MHD_queue_response(request->connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    return queued;
}

static Reply too_large(void) {
    return reply_problem(PROBLEM_TOO_LARGE, "the body is larger than %d MiB",
                         (int)(DOCUMENT_MAX_BYTES / MIB));
}

/* A proxy may add a line of its own, or add to the client's. */
static enum MHD_Result gather_hops(void *hops, enum MHD_ValueKind kind, const char *name, const char *value) {
    (void)kind;
    if (strcasecmp(name, "X-Forwarded-For") == 0 && value)
        buffer_format(hops, ",%s", value);
    return MHD_YES;
}

static Address find_address(const Request *request) {
    AUTO(Buffer) hops = {0};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, gather_hops, &hops);
    return address_of_client(
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        hops.data, &request->service->proxies);
}

static enum MHD_Result take_headers(const Server *server, Exchange *exchange) {
    Request *request = &exchange->request;
    const char *length = request_header(request, "Content-Length");
    uint64_t announced_bytes = request_header(request, "Transfer-Encoding") ? DOCUMENT_MAX_BYTES
                               : length                                     ? strtoull(length, NULL, 10)
                                                                            : 0;
    request->address = find_address(request);
    if (announced_bytes > (request_header(request, "Expect") ? DOCUMENT_MAX_BYTES : MOST_DROPPED_BYTES))
        return send_reply(server, request, too_large());
    if (announced_bytes > SMALL_BODY_BYTES) {
        size_t wanted_bytes = (size_t)min_u64(announced_bytes, DOCUMENT_MAX_BYTES);
        set_phase(server, request->connection, PHASE_SERVING);
        if (!gate_enter(server->bodies, wanted_bytes, SERVICE_PATIENCE_S))
            return send_reply(server, request, reply_busy());
        exchange->reserved_bytes = wanted_bytes;
    }
    set_phase(server, request->connection, PHASE_RECEIVING);
    return MHD_YES;
}

static enum MHD_Result receive(Exchange *exchange, const char *data, size_t *size) {
    exchange->received_bytes += *size;
    if (exchange->received_bytes <= DOCUMENT_MAX_BYTES)
        buffer_append(&exchange->request.body, data, *size);
    *size = 0;
    return exchange->received_bytes <= MOST_DROPPED_BYTES ? MHD_YES : MHD_NO;
}

/* Called once for the headers, once for each piece of the body, and once at the end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data, size_t *size,
                                  void **state) {
    const Server *server = context;
    Exchange *exchange = *state;
    Request *request = &exchange->request;
    (void)version;
    if (!request->method) {
        request->method = method;
        request->path = path;
        return take_headers(server, exchange);
    }
    if (*size > 0)
        return receive(exchange, data, size);
    set_phase(server, connection, PHASE_SERVING);
    if (exchange->received_bytes > DOCUMENT_MAX_BYTES)
        return send_reply(server, request, too_large());
    if (exchange->url_holds_nul)
        return send_reply(server, request,
                          reply_problem(PROBLEM_BAD_PARAMETER, "the URL must not hold %%00"));
    store_set_patience((int)server->service->database_timeout_s);
    return send_reply(server, request, server->dispatch(request));
}

static void prepare_process(void) {
    /* The usual soft limit of 1,024 files is less than a fleet that reports at once. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
#ifdef M_ARENA_MAX
    /* glibc would keep eight heaps a core, each as large as the largest view that any of its threads has
     * made. */
    mallopt(M_ARENA_MAX, 2);
#endif
}

static bool cut_overdue(void *context, Error *error) {
    Server *server = context;
    (void)error;
    store_cut_overdue(server->service->store);
    server->service->connections = connections_cut_overdue(
        server->connections, (Pressure){gate_count(server->bodies).waiting > 0, server->is_draining});
    return true;
}

/* libmicrohttpd wants one source of certificates for good. It is never asked, as on_connection gives each its
 * own. */
static int no_certificate(void) {
    return -1;
}

static struct MHD_Daemon *start_daemon(Server *server, int listening_fd) {
    const Service *service = server->service;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    struct MHD_OptionItem tls[] = {{MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)no_certificate},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
                                   {MHD_OPTION_END, 0, NULL}};
    // clang-format off
    return MHD_start_daemon(flags | (service->certificate ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listening_fd,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, server,
        MHD_OPTION_NOTIFY_COMPLETED, end_exchange, server,
        MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MOST,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)service->client_timeout_s,
        MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES,
        MHD_OPTION_ARRAY, service->certificate ? tls : tls + COUNT_OF(tls) - 1,
        MHD_OPTION_END);
    // clang-format on
}

Server *server_start(int listening_fd, Service *service, Dispatch *dispatch, Error *error) {
    Server *server = allocated(malloc(sizeof *server));
    *server = (Server){.service = service,
                       .dispatch = dispatch,
                       .connections = connections_create((double)service->client_timeout_s),
                       .bodies = gate_create(BODY_BUDGET_BYTES),
                       .listening_fd = -1};
    prepare_process();
    server->daemon = start_daemon(server, listening_fd);
    if (!server->daemon)
        error_set(error, ERROR_FAILED, "cannot start the HTTP server: %m");
    else if ((server->checks =
                  periodic_start((Task){"the check of connections", CHECK_S, cut_overdue, server}, error)))
        return server;
    server_stop(server);
    return NULL;
}

void server_drain(Server *server) {
    server->is_draining = true;
    server->listening_fd = MHD_quiesce_daemon(server->daemon);
    /* Newcomers are refused at once, where they would else wait in the backlog. It may not be closed yet. */
    shutdown(server->listening_fd, SHUT_RDWR);
    size_t left = 0;
    for (double end_s = clock_seconds() + DRAIN_S;
         (left = connections_cut_overdue(server->connections, (Pressure){.is_draining = true})) > 0 &&
         clock_seconds() < end_s;)
        clock_sleep(DRAIN_POLL_S);
    if (left > 0)
        log_warning("%zu request%s did not end within %d s", left, text_plural(left), DRAIN_S);
}

void server_stop(Server *server) {
    periodic_stop(server->checks);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->listening_fd >= 0)
        close(server->listening_fd);
    connections_destroy(server->connections);
    gate_destroy(server->bodies);
    free(server);
}
