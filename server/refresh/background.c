#include "server/refresh/background.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "server/refresh/pass.h"

#define NEWS_POLL_S 0.4
#define BULK_POLL_S 2
#define REVIEW_POLL_S 0.15
#define WATCH_POLL_S 5
#define REVIEW_NICENESS 10
#define LONGEST_TURN_S 20 /* of taking news, before it looks for a rush again */

/* In a rush, analysis takes a core from the agents that wait, and a device's runs cost less together. So it
 * is put off, though never for long: even a rush that does not end leaves it a tenth of the time. */
#define RUSH_WRITES_A_SECOND 200
#define LEAST_DELAY_S 30
#define DELAY_IN_TURNS 9

static bool must_wait(Background *background) {
    uint64_t writes = gate_count(background->writers).admitted;
    double now_s = clock_seconds();
    bool is_rush =
        (double)(writes - background->writes_seen) > RUSH_WRITES_A_SECOND * (now_s - background->seen_at_s);
    background->writes_seen = writes;
    background->seen_at_s = now_s;
    return is_rush &&
           now_s < background->calm_at_s + fmax(LEAST_DELAY_S, DELAY_IN_TURNS * background->took_s);
}

static bool end_turn(Background *background, bool ok) {
    background->calm_at_s = clock_seconds();
    background->took_s = background->calm_at_s - background->seen_at_s;
    return ok;
}

static bool take_news(void *context, Error *error) {
    Background *background = context;
    return must_wait(background) ||
           end_turn(background,
                    pass_take_due_news(background->store, background->with_bulk, LONGEST_TURN_S, error));
}

static bool review(void *context, Error *error) {
    Background *background = context;
    /* On Linux this holds for one thread. If it fails, reviews only compete with requests. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, (id_t)getpid()) + REVIEW_NICENESS);
    return must_wait(background) || end_turn(background, pass_review_if_due(background->store, error));
}

static bool watch(void *store, Error *error) {
    return store_execute(store, "note_trouble_alerts", NO_PARAMETERS, error) &&
           store_execute(store, "end_lapsed_silences", NO_PARAMETERS, error);
}

Task background_news_task(Background *background) {
    background->calm_at_s = background->seen_at_s = clock_seconds();
    return (Task){"analysis", NEWS_POLL_S, take_news, background};
}

Task background_bulk_task(Background *background) {
    background->calm_at_s = background->seen_at_s = clock_seconds();
    background->with_bulk = true;
    return (Task){"analysis in bulk", BULK_POLL_S, take_news, background};
}

Task background_review_task(Background *background) {
    background->calm_at_s = background->seen_at_s = clock_seconds();
    return (Task){"the review of models", REVIEW_POLL_S, review, background};
}

Task background_watch_task(Store *store) {
    return (Task){"the watch on analysis", WATCH_POLL_S, watch, store};
}
