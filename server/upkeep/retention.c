#include "server/upkeep/retention.h"

#include "common/os/clock.h"
#include "common/os/log.h"

#define INTERVAL_S (6 * 3600)
#define INTERVAL_AFTER_FAILURE_S 600

bool retention_read(Retention *retention, const Settings *settings, Error *error) {
    *retention = (Retention){0};
    /* Analysis needs weeks of history, and a slip such as 12m for twelve months must not drop it all. */
    return settings_get_span(settings, "keep-results", (SpanBounds){"30d", "100y", "forever"},
                             &retention->results_s, error) &&
           settings_get_span(settings, "keep-samples", (SpanBounds){"1d", "100y", "forever"},
                             &retention->samples_s, error);
}

typedef struct {
    Digits keep_s;
    const Actor *actor;
    bool has_dropped;
} Month;

static bool drop_month(Transaction *transaction, void *context, Error *error) {
    Month *month = context;
    AUTO(Rows) *rows = transaction_execute(transaction, "lock_retention", NO_PARAMETERS, error)
                           ? transaction_query(transaction, "drop_oldest_month",
                                               PARAMETERS(month->keep_s.text, month->actor->json), error)
                           : NULL;
    month->has_dropped = rows && rows_size(rows, 0, 0) > 0;
    return rows;
}

static bool drop_months(const Retention *retention, const Actor *actor, size_t *count, Error *error) {
    Month month = {text_of_integer((long long)retention->results_s), actor, .has_dropped = true};
    for (; month.has_dropped; *count += month.has_dropped)
        if (!store_transact(retention->store, drop_month, &month, error))
            return false;
    return true;
}

static bool drop_samples(const Retention *retention, const Actor *actor, size_t *count, Error *error) {
    Digits keep_s = text_of_integer((long long)retention->samples_s);
    char last_host[24] = "0";
    while (*last_host) {
        AUTO(Rows) *rows =
            store_query(retention->store, "drop_samples", PARAMETERS(keep_s.text, last_host), error);
        if (!rows)
            return false;
        text_store(last_host, rows_text(rows, 0, 0));
        *count += (size_t)rows_integer(rows, 0, 1);
    }
    AUTO_FREE char *subject = text_format("{\"runs\": %zu}", *count);
    return *count == 0 ||
           store_execute(retention->store, "audit", PARAMETERS(actor->json, "drop samples", subject), error);
}

bool retention_apply(const Retention *retention, const Actor *actor, Dropped *dropped, Error *error) {
    *dropped = (Dropped){0};
    return (retention->results_s == 0 || drop_months(retention, actor, &dropped->months, error)) &&
           (retention->samples_s == 0 || drop_samples(retention, actor, &dropped->originals, error));
}

static bool take_turn(void *context, Error *error) {
    Retention *retention = context;
    if (clock_seconds() < retention->due_at_s)
        return !retention->has_failed || fail(error, "it waits to try again");
    Actor actor = actor_of_server();
    Dropped dropped;
    bool ok = retention_apply(retention, &actor, &dropped, error) &&
              store_execute(retention->store, "sweep_alerts", NO_PARAMETERS, error);
    if (dropped.months + dropped.originals > 0)
        log_info("Retention has dropped %zu month%s of results, and the samples of %zu other run%s.",
                 dropped.months, text_plural(dropped.months), dropped.originals,
                 text_plural(dropped.originals));
    retention->has_failed = !ok;
    retention->due_at_s = clock_seconds() + (ok ? INTERVAL_S : INTERVAL_AFTER_FAILURE_S);
    return ok;
}

Task retention_task(Retention *retention) {
    return (Task){"retention", 1, take_turn, retention};
}
