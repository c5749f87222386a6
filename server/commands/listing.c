#include "server/commands/listing.h"

#include <stdlib.h>

#include "server/http/filter.h"

json_t *listing_filter(const Settings *settings, Error *error) {
    static const char *const FILTERS[] = {"host",   "device", "model", "platform", "driver",
                                          "metric", "state",  "kind",  "label",    "from"};
    json_t *filter = json_object();
    for (size_t i = 0; i < COUNT_OF(FILTERS); i++) {
        const char *value = settings_get(settings, FILTERS[i]);
        if (value && !filter_add(filter, FILTERS[i], value, error)) {
            error_add_context(error, "--%s", FILTERS[i]);
            json_decref(filter);
            return NULL;
        }
    }
    return filter;
}

json_t *listing_fetch(Store *store, const char *query, const json_t *filter, Error *error) {
    char *text = allocated(json_dumps(filter, 0));
    Rows *rows = store_query(store, query, PARAMETERS(text, "0", NULL), error);
    json_t *items = rows ? json_array() : NULL;
    for (size_t row = 0; rows && row < rows_count(rows); row++)
        json_array_append_new(items, allocated(json_loads(rows_text(rows, row, 1), 0, NULL)));
    rows_free(rows);
    free(text);
    return items;
}
