#include "server/refresh/pass.h"

#include <math.h>

#include "common/os/clock.h"
#include "server/refresh/news.h"
#include "server/refresh/review.h"

#define METHODS_VERSION "9" /* raise it with any change that could alter a finding, or the stored norms */
#define SILENCE_CHECK_S "300"
#define WAIT_S 0.05
#define LONGEST_WAIT_S 15

/* The columns of read_analysis_state. */
enum {
    VERSION,
    TURN,
    NOW,
    IS_LARGE,
    URGENT_TURN
};

static bool start_afresh(Transaction *transaction, void *is_forced, Error *error) {
    AUTO(Rows) *stamped =
        transaction_execute(transaction, "lock_analysis", NO_PARAMETERS, error)
            ? transaction_query(transaction, "stamp_analysis", PARAMETERS(METHODS_VERSION), error)
            : NULL;
    bool is_new = rows_count(stamped) > 0;
    return stamped && (!is_new || transaction_execute(transaction, "forget_norms", NO_PARAMETERS, error)) &&
           (!(is_new || *(bool *)is_forced) ||
            transaction_execute(transaction, "start_afresh", NO_PARAMETERS, error));
}

/* Under other methods than the stored ones, everything is analysed again. */
static Rows *read_state(Store *store, Error *error) {
    Rows *state = store_query(store, "read_analysis_state", NO_PARAMETERS, error);
    if (!state || text_equal(rows_text(state, 0, VERSION), METHODS_VERSION))
        return state;
    rows_free(state);
    return store_transact(store, start_afresh, &(bool){false}, error)
               ? store_query(store, "read_analysis_state", NO_PARAMETERS, error)
               : NULL;
}

bool pass_start_afresh(Store *store, Error *error) {
    return store_transact(store, start_afresh, &(bool){true}, error);
}

static bool ask(Store *store, const char *query, Parameters parameters, bool *answer, Error *error) {
    AUTO(Rows) *rows = store_query(store, query, parameters, error);
    *answer = rows && rows_true(rows, 0, 0);
    return rows;
}

/* How long it may go on in all, and how long it may wait for what other servers have taken. */
typedef struct {
    double deadline_s, waiting_s;
} Patience;

static bool goes_on(Patience *patience, bool has_taken) {
    patience->waiting_s -= has_taken ? 0 : WAIT_S;
    if (!has_taken && patience->waiting_s >= 0)
        clock_sleep(WAIT_S);
    return (has_taken || patience->waiting_s >= 0) && clock_seconds() < patience->deadline_s;
}

/* The news that was noted before `state`. */
static bool take_news(Store *store, const Rows *state, bool with_bulk, Patience *patience, Error *error) {
    Timestamp up_to = clock_format(rows_integer(state, 0, NOW));
    bool has_news = true, has_taken = true;
    do
        if (!ask(store, "has_news", PARAMETERS(with_bulk ? "true" : "false", up_to.text), &has_news, error) ||
            (has_news && !news_take(store, with_bulk, &has_taken, error)))
            return false;
    while (has_news && goes_on(patience, has_taken));
    return true;
}

/* Reviews until the turn in that column of the present state is covered. */
static bool review_all(Store *store, size_t column, bool in_any_case, Patience *patience, Error *error) {
    AUTO(Rows) *state = read_state(store, error);
    if (!state)
        return false;
    const char *turn = rows_text(state, 0, column);
    for (bool is_due = true, has_taken = true; goes_on(patience, has_taken); in_any_case = false) {
        if (!ask(store, "review_is_due", PARAMETERS(turn, SILENCE_CHECK_S), &is_due, error))
            return false;
        if (!is_due && !in_any_case)
            break;
        if (!review_run(store, (ReviewOrder){turn, in_any_case}, &has_taken, error))
            return false;
    }
    return true;
}

bool pass_run(Store *store, PassKind kind, Error *error) {
    AUTO(Rows) *state = read_state(store, error);
    bool is_large = state && rows_true(state, 0, IS_LARGE), is_whole = kind != PASS_FINDINGS || !is_large;
    Patience patience = {INFINITY, kind == PASS_FINDINGS ? LONGEST_WAIT_S : INFINITY};
    /* The first review may find silence, which is news for a second. A large fleet has that only where it
     * bears on a rollout. */
    bool ok = state && take_news(store, state, is_whole, &patience, error) &&
              (!is_whole || (review_all(store, TURN, true, &patience, error) &&
                             review_all(store, is_large ? URGENT_TURN : TURN, false, &patience, error)));
    return ok || fail_within(error, "analysis");
}

bool pass_take_due_news(Store *store, bool with_bulk, double longest_s, Error *error) {
    AUTO(Rows) *state = read_state(store, error);
    return state && take_news(store, state, with_bulk, &(Patience){clock_seconds() + longest_s, 0}, error);
}

bool pass_review_if_due(Store *store, Error *error) {
    bool has_taken = false;
    AUTO(Rows) *due = store_query(store, "review_is_due", PARAMETERS(NULL, SILENCE_CHECK_S), error);
    return due &&
           (!rows_true(due, 0, 0) ||
            (rows_discard(read_state(store, error)) &&
             review_run(store, (ReviewOrder){.in_any_case = rows_true(due, 0, 1)}, &has_taken, error)));
}
