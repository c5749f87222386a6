/* Where alerts go, and one message to one of those places. A URL is a secret: no log or error holds one. */
#pragma once

#include "common/documents/signing.h"
#include "server/alerts/mail.h"

#define DESTINATION_TIMEOUT_S 10

typedef struct {
    size_t kind;            /* its row in destinations.c */
    char *address;          /* a URL, or an e-mail address */
    json_t *routes;         /* one for each time that it is named; see routing.h */
    const char *public_url; /* the settings'; may be NULL */
    Mailer mailer;
    Digest digest;  /* its name in the database */
    char name[320]; /* and for people: the setting, and the URL's host or the address */
} Destination;

typedef LIST_OF(Destination) Destinations;

/* Call it while the process has one thread. Free them either way. */
bool destinations_read(Destinations *destinations, const Settings *settings, Error *error);
void destinations_free(Destinations *destinations);
#define auto_Destinations destinations_free

/* On a failure `retry_after_s` is the pause that was asked for, or 0. */
bool destination_send(const Destination *destination, const Message *message, double *retry_after_s,
                      Error *error);
