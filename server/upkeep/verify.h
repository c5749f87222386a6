/* Holds what is stored against what was signed. It writes nothing, and may run beside a server. */
#pragma once

#include "server/store/store.h"

typedef struct {
    void (*report)(const char *run, const char *host, const char *problem);
    bool (*is_interrupted)(void);
    size_t checked, problems;
    size_t imported, dropped; /* runs that have no bytes to check */
} Verification;

/* False only if it could not finish. */
bool verify_all(Store *store, Verification *verification, Error *error);
