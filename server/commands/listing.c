#include "server/commands/listing.h"

#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/store/filter.h"

json_t *listing_filter(const Settings *settings, Error *error) {
    static const char *const FILTERS[] = {"host",  "device", "model", "platform", "driver", "metric",
                                          "state", "kind",   "label", "from",     "subject"};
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
    AUTO_FREE char *text = allocated(json_dumps(filter, 0));
    AUTO(Rows) *rows = store_query(store, query, PARAMETERS(text, "0", NULL), error);
    json_t *items = rows ? json_array() : NULL;
    for (size_t row = 0; rows && row < rows_count(rows); row++)
        json_array_append_new(items, allocated(json_loads(rows_text(rows, row, 1), 0, NULL)));
    return items;
}

bool listing_show_table(const Settings *settings, const char *query, const char *const *columns,
                        Error *error) {
    AUTO(json_t) *filter = listing_filter(settings, error);
    Store *store = filter ? database_open(settings, error) : NULL;
    AUTO(json_t) *items = store ? listing_fetch(store, query, filter, error) : NULL;
    if (items && settings_is_on(settings, "json"))
        print_json_list(items);
    else if (items)
        print_table(items, columns);
    return items;
}
