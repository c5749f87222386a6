/* The first step of analysis: takes the news of some hosts into their packed histories. Unless the fleet is
 * small it also judges those hosts at once, by their cohorts' norms. Servers that do this at the same time
 * take different hosts. */
#pragma once

#include "server/store/store.h"

/* A host whose news fails is set aside, which is no failure here. `has_taken` is false if there was no news,
 * or other servers have it all. */
bool news_take(Store *store, bool with_bulk, bool *has_taken, Error *error);

/* Adds to the argument of the query note_turn. */
void news_note(json_t *notes, int64_t device_id, const char *model, bool is_judged, bool has_fault);
