/* The listening socket. */
#pragma once

#include "common/error.h"

typedef struct {
    int fd;
    char address[96]; /* with the port that was really bound */
} Listener;

/* `address` is HOST:PORT or [IPv6]:PORT. Port 0 takes any free one. */
bool listener_open(const char *address, Listener *listener, Error *error);
