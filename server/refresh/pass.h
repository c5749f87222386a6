/* Keeps the stored findings up to date, in two steps.
 *
 * Taking news (news.h) costs what is new. A review (review.h) costs a model's whole history, and is the full
 * analysis: after it, the order of arrival does not matter, but see server/analysis/lasting.h. In all but a
 * small fleet, news is judged at once by the norms that the last review left, and reviews rest in between. */
#pragma once

#include "server/store/store.h"

/* Each waits for what other servers are doing, and covers all that was stored before the call. */
typedef enum {
    PASS_FINDINGS, /* as far as the findings need: in a large fleet, no review and no bulk. Since a request
                      may stand behind it, it waits only so long. */
    PASS_NEWS,     /* with the reviews */
} PassKind;

bool pass_run(Store *store, PassKind kind, Error *error);

/* Makes every device news, so that the next pass works everything out again. */
bool pass_start_afresh(Store *store, Error *error);

/* For a server's tasks: each does what is due, and waits for nobody. The first takes the news so far, for at
 * most about so long. */
bool pass_take_due_news(Store *store, bool with_bulk, double longest_s, Error *error);
bool pass_review_if_due(Store *store, Error *error);
