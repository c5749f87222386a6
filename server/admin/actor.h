/* Who acts, as the JSON that the audit log keeps. */
#pragma once

typedef struct {
    char json[1024];
} Actor;

#define ACTOR_MOST_USER_BYTES 255

/* {"token": ID, "user": ..., "address": ...}. The token is left out if it is 0, and the user if it is NULL.
 */
Actor actor_of_request(long long token_id, const char *user, const char *address);

/* {"user": ..., "machine": ...}: whoever runs this command, before any sudo. */
Actor actor_of_command(void);

/* {"server": true}: a server, following its settings. */
Actor actor_of_server(void);
