/* Checks a JSON object against a table of its fields. An error names the field by its full path. */
#pragma once

#include <jansson.h>

#include "common/error.h"
#include "common/os/clock.h"

typedef enum {
    FIELD_TEXT,    /* not blank, no NUL, at most `limit` bytes */
    FIELD_NAME,    /* text without control characters or outer spaces */
    FIELD_CHOICE,  /* one of `choices` */
    FIELD_SWITCH,  /* true or false */
    FIELD_NUMBER,  /* zero or more */
    FIELD_WHOLE,   /* from `least` to `limit` */
    FIELD_TIME,    /* see clock_parse */
    FIELD_UUID,    /* see uuid_is_valid */
    FIELD_OBJECT,  /* one that PostgreSQL can hold as jsonb */
    FIELD_ARRAY,   /* of `least` to `limit` items */
    FIELD_NUMBERS, /* an array of numbers */
} FieldType;

typedef struct {
    const char *name; /* NULL ends a table */
    FieldType type;
    bool required; /* an optional field may also be null */
    uint64_t least, limit;
    const char *const *choices; /* ends with NULL */
} Field;

/* Fields that the table lacks are ignored. `path` is the object's own, or "" at the top. */
bool fields_check(const json_t *object, const char *path, const Field *fields, Error *error);

/* A new object with those of the fields that are there and not null. `names` ends with NULL. */
json_t *fields_pick(const json_t *object, const char *const *names);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The value under `key`, borrowed, or NULL if it is missing or null. */
json_t *fields_get(const json_t *object, const char *key);

/* The value under `key`. Where it is missing or of another type, they give 0, NAN and `otherwise`. */
long long fields_integer(const json_t *object, const char *key);
double fields_number(const json_t *object, const char *key);
Moment fields_moment(const json_t *object, const char *key, Moment otherwise);
