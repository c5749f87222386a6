/* The names of one kind that are stored and that a file has, and which of them mean the same. */
#pragma once

#include "common/text.h"

typedef enum {
    NAME_HOST,
    NAME_DEVICE, /* its host, a line break and its uid */
    NAME_PLATFORM,
    NAME_MODEL,
    NAME_METRIC,
    NAME_KINDS,
} NameKind;

/* Each object is keyed by names. */
typedef struct {
    NameKind kind;
    json_t *stored, *offered; /* how often each is used; the stored ones come with the most used first */
    json_t *exact;            /* those that must stay as they are */
    json_t *changes;          /* the spelling that each gets, if not its own */
} Names;

Names names_new(NameKind kind);
void names_free(Names *names);

/* What two spellings of one name have in common. The caller frees it. */
char *names_key(NameKind kind, const char *name);

void names_offer(Names *names, const char *name);

/* Fills in the changes, with a warning for each and for each near miss. Gives the names that are new, as an
 * array. */
json_t *names_settle(Names *names, Texts *warnings);

const char *names_spelling(const Names *names, const char *name);
