/* Slows down an address that keeps failing, and a host that floods. A secret or a key that was good lately is
 * still looked up from such an address, so that one bad machine behind a NAT does not lock out the others. */
#pragma once

#include "server/http/reply.h"

typedef struct Guard Guard;

typedef enum {
    CREDENTIAL_TOKEN,
    CREDENTIAL_COOKIE, /* apart, so that a page whose sign-in has ended cannot stand in the way of a new one
                        */
    CREDENTIAL_KEY,
} Credential;

/* A rate of 0 lets hosts send what they like. */
Guard *guard_create(long long host_requests_a_minute);
void guard_destroy(Guard *guard);

/* Whether `text` was good lately. That spares it the limit, and proves nothing. */
bool guard_knows(Guard *guard, const char *text);

/* Whether to look `text` up. If not, it gives the refusal. */
bool guard_admits(Guard *guard, Credential kind, const char *text, const char *address, Reply *refusal);

/* What the look-up has shown. */
void guard_note(Guard *guard, Credential kind, const char *text, const char *address, bool is_good);

/* Counts a request that `key` has signed. */
bool guard_paces(Guard *guard, const char *key, const char *address, Reply *refusal);
