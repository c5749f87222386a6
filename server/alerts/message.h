/* What a message says: as JSON for a program, and as lines for people. See docs/alerts.md. */
#pragma once

#include "common/list.h"
#include "common/text.h"

/* With neither alerts nor a weekly digest, it is a test. */
typedef struct {
    const char *id;
    const json_t *alerts; /* an array of {event, time, finding}; may be NULL */
    const json_t *weekly; /* see sql/functions/weekly_digest.sql; may be NULL */
} Message;

/* `public_url` may be NULL. The caller owns the result. */
json_t *message_as_json(const Message *message, const char *public_url);

typedef struct {
    char *lead;        /* our own words */
    char *phrase;      /* may quote agents, so it must be escaped; cleaned, and perhaps empty */
    char *link;        /* NULL if there is none */
    const char *label; /* of the link */
    bool is_id;        /* the label is worth showing without a link too */
} Line;

typedef LIST_OF(Line) Lines;

/* The first line is the heading. Of several alerts, only `most_listed` get a line. */
Lines message_as_lines(const Message *message, const char *public_url, size_t most_listed);
void lines_free(Lines *lines);
#define auto_Lines lines_free
