#include "server/alerts/checkup.h"

#include "common/uuid.h"
#include "server/alerts/routing.h"

#define ID_CHARACTERS                                                                                        \
    8 /* of the digest: enough to tell them apart, and too few to test a guess of the URL                    \
       */

static json_t *describe(const Destination *destination) {
    AUTO_FREE char *takes = routing_describe(destination->routes);
    return json_pack("{ss# so ss}", "id", destination->digest.hex, ID_CHARACTERS, "name",
                     text_to_json(destination->name), "takes", takes);
}

json_t *checkup_list(const Destinations *destinations, Store *store, Error *error) {
    AUTO(json_t) *items = json_array();
    for (const Destination *one = destinations->items; one < destinations->items + destinations->count;
         one++) {
        AUTO_FREE char *routes = allocated(json_dumps(one->routes, 0));
        AUTO(Rows) *rows =
            store_query(store, "describe_destination", PARAMETERS(one->digest.hex, routes), error);
        if (!rows)
            return NULL;
        json_t *item = describe(one);
        json_object_update_new(item, json_pack("{sI sI sI}", "hosts", (json_int_t)rows_integer(rows, 0, 0),
                                               "waiting", (json_int_t)rows_integer(rows, 0, 1), "tries",
                                               (json_int_t)rows_integer(rows, 0, 2)));
        json_array_append_new(items, item);
    }
    return json_pack("{sO sn}", "items", items, "next");
}

static bool takes_weekly(const Destination *destination) {
    for (size_t i = 0; i < json_array_size(destination->routes); i++)
        if (json_object_get(json_array_get(destination->routes, i), "weekly"))
            return true;
    return false;
}

json_t *checkup_send(const Destinations *destinations, const char *id, bool is_weekly, Store *store,
                     Error *error) {
    AUTO(json_t) *items = json_array();
    for (const Destination *one = destinations->items; one < destinations->items + destinations->count;
         one++) {
        AUTO(json_t) *item = describe(one);
        if ((id && !text_equal(id, text_field(item, "id"))) || (is_weekly && !takes_weekly(one)))
            continue;
        AUTO_FREE char *routes = allocated(json_dumps(one->routes, 0));
        AUTO(Rows) *rows =
            is_weekly ? store_query(store, "show_weekly_digest", PARAMETERS(routes), error) : NULL;
        if (is_weekly && !rows)
            return NULL;
        AUTO(json_t) *weekly = rows ? json_loads(rows_text(rows, 0, 0), 0, NULL) : NULL;
        const Uuid message_id = uuid_random();
        Error refusal;
        bool is_taken =
            destination_send(one, &(Message){message_id.text, NULL, weekly}, &(double){0}, &refusal);
        json_object_set_new(item, "error", is_taken ? json_null() : text_to_json(refusal.message));
        json_array_append(items, item);
    }
    if (json_array_size(items) == 0)
        return fail_null(
            error, ERROR_INVALID,
            destinations->count == 0
                ? "set 'email', 'webhook', 'slack-webhook', 'mattermost-webhook' or 'teams-webhook' first"
            : is_weekly ? "no such destination takes the weekly digest; put 'weekly' after its address"
                        : "id: there is no such destination");
    return json_pack("{sO sn}", "items", items, "next");
}
