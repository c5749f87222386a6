#include "server/http/listener.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/text.h"

static bool resolve(const char *address, struct addrinfo **found, Error *error) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const char *colon = strrchr(address, ':');
    long long port = 0;
    if (!colon || colon == address || !text_to_number(colon + 1, 0, UINT16_MAX, &port))
        return fail_invalid(error, "'listen' must be HOST:PORT, such as 0.0.0.0:8470, not '%s'", address);
    int brackets = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host = text_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    int code = getaddrinfo(host, colon + 1, &hints, found);
    return code == 0 || fail(error, "cannot listen on %s: %s", address, gai_strerror(code));
}

static bool bind_and_listen(int fd, const struct addrinfo *place, Listener *listener) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[INET6_ADDRSTRLEN + 16], port[8];
    const int on = 1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, place->ai_addr, place->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    listener->fd = fd;
    snprintf(listener->address, sizeof listener->address, place->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s",
             host, port);
    return true;
}

bool listener_open(const char *address, Listener *listener, Error *error) {
    struct addrinfo *found = NULL;
    if (!resolve(address, &found, error))
        return false;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = (fd >= 0 && bind_and_listen(fd, found, listener)) ||
              fail(error, "cannot listen on %s: %m; choose another address with --listen", address);
    if (!ok && fd >= 0)
        close(fd);
    freeaddrinfo(found);
    return ok;
}
