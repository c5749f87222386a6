#include "server/http/limiter.h"

#include <math.h>
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define SETS 4096
#define WAYS 4

typedef struct {
    uint64_t name;
    double refilled_at_s; /* when its allowance is whole again */
} Account;

struct Limiter {
    Rate rate;
    unsigned char salt[crypto_shorthash_KEYBYTES]; /* so that nobody can pick names that share a set */
    pthread_mutex_t mutex;
    Account accounts[SETS][WAYS];
};

Limiter *limiter_create(Rate rate) {
    Limiter *limiter = allocated(calloc(1, sizeof *limiter));
    limiter->rate = rate;
    crypto_shorthash_keygen(limiter->salt);
    pthread_mutex_init(&limiter->mutex, NULL);
    return limiter;
}

void limiter_destroy(Limiter *limiter) {
    pthread_mutex_destroy(&limiter->mutex);
    free(limiter);
}

/* Its own, else the one in its set that has spent least. */
static Account *find_account(Limiter *limiter, uint64_t name) {
    Account *set = limiter->accounts[name % SETS], *least = set;
    for (Account *account = set; account < set + WAYS; account++) {
        if (account->name == name)
            return account;
        if (account->refilled_at_s < least->refilled_at_s)
            least = account;
    }
    return least;
}

static double consult(Limiter *limiter, const char *name, double now_s, bool spend) {
    const Rate rate = limiter->rate;
    uint64_t hash = 0;
    if (rate.per_second <= 0)
        return 0;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name), limiter->salt);
    pthread_mutex_lock(&limiter->mutex);
    Account *account = find_account(limiter, hash);
    double spent_s = account->name == hash ? fmax(account->refilled_at_s - now_s, 0) : 0;
    double wait_s = fmax(spent_s - (rate.burst - 1) / rate.per_second, 0);
    if (spend && wait_s == 0)
        *account = (Account){hash, now_s + spent_s + 1 / rate.per_second};
    pthread_mutex_unlock(&limiter->mutex);
    return wait_s;
}

double limiter_wait_s(Limiter *limiter, const char *name, double now_s) {
    return consult(limiter, name, now_s, false);
}

double limiter_spend(Limiter *limiter, const char *name, double now_s) {
    return consult(limiter, name, now_s, true);
}
