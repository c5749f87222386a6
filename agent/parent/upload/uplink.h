/* An enrolled agent's side of its dealings with the server: who it is, the way there, and what waits to be
 * sent. */
#pragma once

#include "agent/parent/upload/client.h"

/* Starts as {settings, folder}. `folder` may be NULL, and is then not enrolled. */
typedef struct {
    const Settings *settings;
    const char *folder;
    Enrolment enrolment; /* its `host` is NULL if the agent is not enrolled */
    Endpoint endpoint;
    KeyPair keys;
    uint64_t spool_bytes;
    Texts unspooled;      /* runs that the disk would not take */
    char *challenge;      /* for the next check-in */
    double retry_after_s; /* what the last answer asked for */
    bool is_away;         /* the last request did not reach a working server */
} Uplink;

/* Reads the enrolment and the key, afresh at each call. Not being enrolled is no failure. */
bool uplink_load(Uplink *uplink, Error *error);

/* The same, but it fails if the agent is not enrolled. */
bool uplink_load_enrolled(Uplink *uplink, Error *error);
void uplink_free(Uplink *uplink);
#define auto_Uplink uplink_free

/* Runs `work` on the uplink that the settings name, if that has a server to talk to. */
bool uplink_use(const Settings *settings, bool (*work)(Uplink *uplink, Error *error), Error *error);

/* Spools a run document, or failing that keeps it in memory. */
void uplink_keep(Uplink *uplink, const char *body);

/* Gives the disk another chance at the runs in memory. */
void uplink_respool(Uplink *uplink);

/* Has the server take a new key in the present one's place. One that is cut short is taken up again. */
bool uplink_rotate_key(Uplink *uplink, Error *error);

/* Must come before any other request, since the server may already have dropped the old key. */
void uplink_finish_rotation(Uplink *uplink);
