/* Single sign-on: a trusted proxy has checked who the user is, and names them in a header. */
#pragma once

#include <microhttpd.h>

#include "common/cli/settings.h"
#include "server/admin/tokens.h"
#include "server/http/address.h"

/* Starts as {0}. */
typedef struct {
    const char *header; /* the settings'; NULL without single sign-on */
    TokenScope scope;   /* of a user who is in neither list */
    Texts operators, admins;
} SignOn;

/* Free it either way. */
bool sign_on_configure(SignOn *sign_on, const Settings *settings, const Networks *proxies, Error *error);
void sign_on_free(SignOn *sign_on);

typedef struct {
    const char *name; /* NULL if the request has none, or is not from a proxy */
    TokenScope scope;
} User;

/* Fails if a proxy's request names the user twice, or by something that is no name. */
bool sign_on_find_user(const SignOn *sign_on, const Networks *proxies, struct MHD_Connection *connection,
                       User *user, Error *error);
