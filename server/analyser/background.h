/* A server's duty to keep the findings up to date. */
#pragma once

#include "server/store/store.h"
#include "server/threads/chore.h"
#include "server/threads/gate.h"

/* Starts as {store, writers}. */
typedef struct {
    Store *store;
    Gate *writers; /* that agents' documents pass */
    uint64_t writes_seen;
    double calm_at_s, pass_took_s;
} Background;

Duty background_duty(Background *background);
