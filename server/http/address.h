/* Where a request comes from, also behind proxies. */
#pragma once

#include <netinet/in.h>

#include "common/error.h"
#include "common/list.h"

typedef struct {
    char text[INET6_ADDRSTRLEN];
} Address;

typedef struct {
    struct in6_addr start; /* IPv4 as ::ffff:a.b.c.d */
    unsigned bits;
} Network;

typedef LIST_OF(Network) Networks;

/* Reads ADDRESS or ADDRESS/BITS, or several with commas. */
bool address_add_networks(Networks *networks, const char *text, Error *error);

bool address_is_proxy(const struct sockaddr *peer, const Networks *proxies);

/* The peer, unless it is one of `proxies`: then the last address in `forwarded_for` that is not. What stands
 * before that one is the client's own claim. `forwarded_for` may be NULL. */
Address address_of_client(const struct sockaddr *peer, const char *forwarded_for, const Networks *proxies);
