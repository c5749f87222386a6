#include "server/alerts/courier.h"

#include <math.h>
#include <stdio.h>

#include "common/os/log.h"

#define POLL_S 0.5
/* Well beyond WEBHOOK_TIMEOUT_S. It runs out only if the server dies, or cannot reach the database. */
#define LEASE_S "60"
#define LONGEST_BACKOFF_S 600
#define LONGEST_PAUSE_S 3600

bool courier_register(const Courier *courier, Error *error) {
    return store_execute(courier->store, "register_webhook", PARAMETERS(courier->webhook->digest.hex), error);
}

static bool settle(Courier *courier, Error *error) {
    if (*courier->delivered.text &&
        !store_execute(courier->store, "finish_message",
                       PARAMETERS(courier->webhook->digest.hex, courier->delivered.text), error))
        return false;
    courier->delivered = (Uuid){""};
    return true;
}

static bool deliver(Courier *courier, const Rows *message, Error *error) {
    const char *id = rows_text(message, 0, 0);
    json_t *alerts =
        json_loads(rows_text(message, 0, 2), 0, NULL); /* NULL if they were swept away meanwhile */
    double asked_s = 0;
    Error refusal;
    bool is_taken = !alerts || webhook_send(courier->webhook, id, alerts, &asked_s, &refusal);
    json_decref(alerts);
    if (is_taken) {
        snprintf(courier->delivered.text, sizeof courier->delivered.text, "%s", id);
        return settle(courier, error);
    }
    char pause_s[24];
    double backoff_s = fmin(exp2(rows_number(message, 0, 1) - 1), LONGEST_BACKOFF_S);
    snprintf(pause_s, sizeof pause_s, "%.0f", fmax(backoff_s, fmin(asked_s, LONGEST_PAUSE_S)));
    log_warning("%s; trying again in %s s", refusal.message, pause_s);
    return store_execute(courier->store, "postpone_message",
                         PARAMETERS(courier->webhook->digest.hex, id, pause_s), error);
}

static bool take_turn(void *context, Error *error) {
    Courier *courier = context;
    if (!settle(courier, error))
        return false;
    Rows *message = store_query(courier->store, "lease_message",
                                PARAMETERS(courier->webhook->digest.hex, LEASE_S), error);
    bool ok = message && (rows_count(message) == 0 || deliver(courier, message, error));
    rows_free(message);
    return ok;
}

Duty courier_duty(Courier *courier) {
    return (Duty){courier->webhook->name, POLL_S, take_turn, courier};
}
