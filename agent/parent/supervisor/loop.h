/* The parent's one event loop. It owns every child process and every deadline, so that no driver can crash or
 * hang the parent. A listener only takes note: it must not call this module. */
#pragma once

#include "agent/os/load.h"
#include "agent/shared/events.h"

/* For a driver to shut down in order. Its results are in by then. */
#define EXIT_PATIENCE_S 5.0

typedef struct Child Child;

typedef struct {
    enum {
        ENDED_AS_TOLD, /* after loop_dismiss */
        ENDED_BY_ITSELF,
        ENDED_IN_SILENCE, /* no event came in time, so it was killed */
    } cause;
    bool is_stuck;    /* it could not be killed */
    double silence_s; /* that it was allowed */
    Stage stage;      /* its last */
    Error account;    /* for people: how it ended, and the last thing that it printed */
    Buffer *printed;  /* all of that, of a keeper; NULL if it did not start */
} Ending;

typedef struct {
    void (*on_event)(void *context, Event *event);
    void (*on_end)(void *context, const Ending *ending); /* the child is gone after it */
    void *context;
} Listener;

typedef struct {
    const char *command;      /* WORKER_COMMAND, SENSOR_COMMAND or KEEPER_COMMAND */
    const char *library;      /* the one driver that it sees; "" for none, and NULL for all */
    const char *cache_folder; /* see drivers_environment, also for the next */
    bool without_cache;
    double silence_s;       /* the longest that it may go without an event, unless it waits for an order */
    const Texts *arguments; /* of a keeper */
} ChildSetup;

/* Gives NULL after calling `on_end`, if the child cannot start. That is so while an earlier one for the same
 * driver and device cannot be killed, or they would pile up. */
Child *loop_start(const ChildSetup *setup, const Assignment *assignment, Listener listener);

/* Whether it has sent EVENT_READY, and had no order since. */
bool loop_is_ready(const Child *child);
void loop_order(Child *child, const Order *order);

/* From its next order or event on, it may be silent for this long at most. */
void loop_limit_silence(Child *child, double silence_s);

/* Tells it to end, and kills it and its children after `patience_s`. Its listener gets no further event. */
void loop_dismiss(Child *child, double patience_s);

/* Waits until something happens, for `most_s` and a tenth of a second at most, and tells the listeners. */
void loop_turn(double most_s);
bool loop_has_children(void);

/* The CPUs' load, in which the children count as the agent's own. */
Load loop_read_load(const char *root);
