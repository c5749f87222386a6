/* A server's task to keep the findings up to date. */
#pragma once

#include "server/store/store.h"
#include "server/threads/gate.h"
#include "server/threads/periodic.h"

/* Starts as {store, writers}. */
typedef struct {
    Store *store;
    Gate *writers; /* that agents' documents pass */
    uint64_t writes_seen;
    double calm_at_s, pass_took_s;
} Background;

Task background_task(Background *background);
