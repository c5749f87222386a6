/* Making and ending tokens. */
#pragma once

#include "common/os/clock.h"
#include "server/admin/actor.h"
#include "server/admin/secret.h"
#include "server/store/store.h"

typedef struct {
    const char *scope;
    const char *name;  /* may be NULL */
    double lifetime_s; /* 0 for no end */
    long long uses;    /* 0 for any number */
} TokenTerms;

typedef struct {
    Secret secret;
    long long id;
    Timestamp expires_at; /* "" for never */
} Token;

bool tokens_create(Store *store, const TokenTerms *terms, const Actor *actor, Token *token, Error *error);

/* `which` is its id, or the token itself. Its sign-ins end with it; the hosts that it let in stay. */
bool tokens_revoke(Store *store, const char *which, const Actor *actor, long long *id, Error *error);
