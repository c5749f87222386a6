/* The agent's state folder: its keys and its enrolment. docs/agent.md lists the files. */
#pragma once

#include "common/cli/settings.h"
#include "common/documents/signing.h"

/* The folder that the settings name, or the default; not yet created. Root becomes its owner, if that is
 * another user. NULL on failure: with ERROR_INVALID if there is no default. The caller frees it. */
char *state_folder(const Settings *settings, Error *error);

/* Refuses a key that others can read. */
bool state_load_key(const char *folder, KeyPair *keys, Error *error);
bool state_load_or_create_key(const char *folder, KeyPair *keys, Error *error);

/* The key that is to replace it. Once it exists, a rotation is under way, and any command may finish it. */
bool state_has_next_key(const char *folder);
bool state_load_or_create_next_key(const char *folder, KeyPair *keys, Error *error);

/* Makes the next key the host's, and remembers the public half of `old`. */
bool state_promote_next_key(const char *folder, const char *old, Error *error);
bool state_had_key(const char *folder, const char *key);

/* How to reach the server. Any of the texts may be NULL. */
typedef struct {
    const char *server, *ca_file, *proxy;
    long patience_s; /* for one request; 0 for the usual */
} Endpoint;

/* `host` is NULL when the agent is not enrolled. One that is enrolled offline has no server. */
typedef struct {
    const char *host;
    Endpoint endpoint;
    json_t *stored; /* owns the texts */
} Enrolment;

bool state_load_enrolment(const char *folder, Enrolment *enrolment, Error *error);
bool state_save_enrolment(const char *folder, const char *host, const Endpoint *endpoint, Error *error);
void enrolment_free(Enrolment *enrolment);
#define auto_Enrolment enrolment_free

/* For the files that the agent can do without. One that is missing or damaged reads as an empty object, which
 * the caller owns. */
json_t *state_read(const char *folder, const char *name);
bool state_write(const char *folder, const char *name, const json_t *content, Error *error);
