/* A server's tasks to keep the findings up to date, and to say when they are not. */
#pragma once

#include "server/store/store.h"
#include "server/threads/gate.h"
#include "server/threads/periodic.h"

/* Starts as {store, writers}. */
typedef struct {
    Store *store;
    Gate *writers; /* that agents' documents pass */
    bool with_bulk;
    uint64_t writes_seen;
    double seen_at_s, calm_at_s, took_s;
} Background;

/* Each needs a Background of its own. The second takes all news, so neither an import nor one slow host holds
 * up the rest. */
Task background_news_task(Background *background);
Task background_bulk_task(Background *background);
Task background_review_task(Background *background);

/* Sends the troubles of analysis as alerts. It has a thread of its own, since one of them is that the others
 * are stuck. */
Task background_watch_task(Store *store);
