#include "server/http/guard.h"

#include <math.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/log.h"
#include "server/http/limiter.h"

#define KNOWN_PLACES 65536
/* A host may send this many minutes' worth at once, as after a long time offline. */
#define BURST_MINUTES 3

/* A revoked agent goes on trying each run of its spool, and a page asks for many things at once, so those get
 * more. */
static const Rate FAILURES[] = {
    [CREDENTIAL_TOKEN] = {20, 1.0 / 6}, [CREDENTIAL_COOKIE] = {100, 1}, [CREDENTIAL_KEY] = {200, 10}};
static const Rate WARNINGS = {1, 1.0 / 600};

struct Guard {
    Limiter *failures[COUNT_OF(FAILURES)], *hosts, *warnings;
    unsigned char salt[crypto_shorthash_KEYBYTES];
    _Atomic uint32_t known[KNOWN_PLACES]; /* the high half of a hash, at the place that its low half picks */
};

Guard *guard_create(long long host_requests_a_minute) {
    Guard *guard = allocated(calloc(1, sizeof *guard));
    for (size_t i = 0; i < COUNT_OF(FAILURES); i++)
        guard->failures[i] = limiter_create(FAILURES[i]);
    guard->hosts = limiter_create(
        (Rate){BURST_MINUTES * (double)host_requests_a_minute, (double)host_requests_a_minute / 60});
    guard->warnings = limiter_create(WARNINGS);
    crypto_shorthash_keygen(guard->salt);
    return guard;
}

void guard_destroy(Guard *guard) {
    if (!guard)
        return;
    for (size_t i = 0; i < COUNT_OF(FAILURES); i++)
        limiter_destroy(guard->failures[i]);
    limiter_destroy(guard->hosts);
    limiter_destroy(guard->warnings);
    free(guard);
}

static _Atomic uint32_t *place_of(Guard *guard, const char *text, uint32_t *mark) {
    uint64_t hash = 0;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)text, strlen(text), guard->salt);
    *mark = (uint32_t)(hash >> 32) | 1;
    return &guard->known[hash % KNOWN_PLACES];
}

bool guard_knows(Guard *guard, const char *text) {
    uint32_t mark = 0;
    _Atomic uint32_t *place = place_of(guard, text, &mark);
    return *place == mark;
}

static bool pass_unless(Guard *guard, double wait_s, const char *what, const char *address, Reply *refusal) {
    if (wait_s == 0)
        return true;
    if (limiter_spend(guard->warnings, address, clock_seconds()) == 0)
        log_warning("too many %s from %s; it is being slowed down", what, address);
    AUTO_FREE char *seconds = text_format("%.0f", ceil(wait_s));
    *refusal =
        reply_problem(PROBLEM_TOO_MANY, "too many %s from %s; try again in %s s", what, address, seconds);
    reply_add_header(*refusal, "Retry-After", seconds);
    return false;
}

bool guard_admits(Guard *guard, Credential kind, const char *text, const char *address, Reply *refusal) {
    return guard_knows(guard, text) ||
           pass_unless(guard, limiter_wait_s(guard->failures[kind], address, clock_seconds()),
                       kind == CREDENTIAL_KEY ? "requests with unknown keys" : "failed sign-ins", address,
                       refusal);
}

void guard_note(Guard *guard, Credential kind, const char *text, const char *address, bool is_good) {
    uint32_t mark = 0;
    _Atomic uint32_t *place = place_of(guard, text, &mark);
    if (is_good) {
        *place = mark;
        return;
    }
    atomic_compare_exchange_strong(place, &mark, 0);
    limiter_spend(guard->failures[kind], address, clock_seconds());
}

/* By address too, or a reader could use up a host's allowance by sending its signed runs again. */
bool guard_paces(Guard *guard, const char *key, const char *address, Reply *refusal) {
    AUTO_FREE char *name = text_format("%s %s", key, address);
    double wait_s = limiter_spend(guard->hosts, name, clock_seconds());
    return pass_unless(guard, wait_s, "requests by one host", address, refusal);
}
