/* The runs that the server has asked for, and that are still open. */
#pragma once

#include "common/list.h"
#include "common/text.h"

typedef struct {
    long long id;
    char *profile; /* NULL for the agent's own */
    Texts metrics; /* globs; none for the agent's own */
    double burn_s; /* 0 unless it asks for a burn */
    bool names_device;
    char *uid, *platform; /* of that device */
    Texts measured;       /* the keys of the devices that have had their run */
} RunRequest;

typedef LIST_OF(RunRequest) RunRequests;

/* Replaces them with those that a check-in's reply lists. One that is already known keeps what has been done
 * for it. True if there is a new one. */
bool requests_update(RunRequests *requests, const json_t *listed);
void requests_free(RunRequests *requests);
