/* The daemon's dealings with the server: uploads, check-ins, and backing off while it is away. */
#pragma once

#include "agent/parent/daemon/requests.h"
#include "agent/parent/daemon/schedule.h"
#include "agent/parent/upload/uplink.h"

/* Starts with its first three fields. Times are on clock_seconds(). */
typedef struct {
    Uplink *uplink;
    Schedule *schedule;
    double period_s;
    double allowed_burn_s; /* 0 for none */
    double due_s;
    double upload_due_s;                /* runs that are held back wait longer than check-ins do */
    unsigned failures, upload_failures; /* in a row */
    unsigned follow_ups;                /* early check-ins still to come */
    RunRequests requests;
    char *last_problem; /* logged once, however long it lasts */
} Contact;

/* Uploads, checks in, and sets `due_s`. True if there is a request that it had not heard of. */
bool contact_make(Contact *contact);

/* After new runs: the next contact comes at once unless it is backing off, and a few more soon after, since
 * the server may ask for a run again. */
void contact_hasten(Contact *contact);

void contact_free(Contact *contact);

/* The pause after so many failures in a row. It doubles up to half an hour, is jittered, and is never shorter
 * than the server asked for. */
double contact_back_off_s(double first_s, unsigned failures, double retry_after_s);
