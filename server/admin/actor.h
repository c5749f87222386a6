/* Who acts, as the JSON that the audit log keeps. */
#pragma once

typedef struct {
    char json[1024];
} Actor;

/* {"token": ID, "address": ...} */
Actor actor_of_token(long long token_id, const char *address);

/* {"user": ..., "machine": ...}: whoever runs this command, before any sudo. */
Actor actor_of_command(void);

/* {"server": true}: a server, following its settings. */
Actor actor_of_server(void);
