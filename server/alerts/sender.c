#include "server/alerts/sender.h"

#include <math.h>

#include "common/os/log.h"

#define POLL_S 0.5
/* Well beyond DESTINATION_TIMEOUT_S. It runs out only if the server dies, or cannot reach the database. */
#define LEASE_S "60"
#define LONGEST_BACKOFF_S 600

bool sender_register(const Sender *sender, Error *error) {
    AUTO_FREE char *routes = allocated(json_dumps(sender->destination->routes, 0));
    return store_execute(sender->store, "register_destination",
                         PARAMETERS(sender->destination->digest.hex, routes), error);
}

static bool settle(Sender *sender, Error *error) {
    if (*sender->delivered.text &&
        !store_execute(sender->store, "finish_message",
                       PARAMETERS(sender->destination->digest.hex, sender->delivered.text), error))
        return false;
    sender->delivered = (Uuid){""};
    return true;
}

static bool deliver(Sender *sender, const Rows *message, Error *error) {
    const char *id = rows_text(message, 0, 0);
    AUTO(Rows) *found = store_query(sender->store, "load_message_alerts",
                                    PARAMETERS(sender->destination->digest.hex, id), error);
    if (!found)
        return false;
    /* Both are NULL if the alerts were swept away meanwhile. */
    AUTO(json_t) *alerts = json_loads(rows_text(found, 0, 0), 0, NULL),
                 *weekly = json_loads(rows_text(message, 0, 2), 0, NULL);
    double asked_s = 0;
    Error refusal;
    bool is_taken = (!alerts && !weekly) ||
                    destination_send(sender->destination, &(Message){id, alerts, weekly}, &asked_s, &refusal);
    if (is_taken) {
        text_store(sender->delivered.text, id);
        return settle(sender, error);
    }
    double backoff_s = fmin(exp2(rows_number(message, 0, 1) - 1), LONGEST_BACKOFF_S);
    Digits pause_s = text_of_integer(llround(fmax(backoff_s, asked_s)));
    log_warning("%s; trying again in %s s", refusal.message, pause_s.text);
    return store_execute(sender->store, "postpone_message",
                         PARAMETERS(sender->destination->digest.hex, id, pause_s.text), error);
}

static bool take_turn(void *context, Error *error) {
    Sender *sender = context;
    if (!settle(sender, error))
        return false;
    AUTO(Rows) *message = store_query(sender->store, "lease_message",
                                      PARAMETERS(sender->destination->digest.hex, LEASE_S), error);
    return message && (rows_count(message) == 0 || deliver(sender, message, error));
}

Task sender_task(Sender *sender) {
    return (Task){sender->destination->name, POLL_S, take_turn, sender};
}
