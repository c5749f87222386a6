/* The agent's state folder: its key and its enrolment. docs/agent.md lists the files. */
#pragma once

#include "common/settings.h"
#include "common/signing.h"

/* The folder that the settings name, or the default; not yet created. The caller frees it. */
char *state_folder(const Settings *settings, Error *error);

/* Refuses a key that others can read. */
bool state_load_key(const char *folder, KeyPair *keys, Error *error);
bool state_load_or_create_key(const char *folder, KeyPair *keys, Error *error);

/* Both are NULL when the agent is not enrolled. */
typedef struct {
    char *server, *host;
} Enrolment;

bool state_load_enrolment(const char *folder, Enrolment *enrolment, Error *error);
bool state_save_enrolment(const char *folder, const char *server, const char *host, Error *error);
void enrolment_free(Enrolment *enrolment);
