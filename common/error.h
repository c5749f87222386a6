/* Errors as values. A function that can fail returns false or NULL and fills the caller's Error. */
#pragma once

#include "common/base.h"

/* The kind decides the exit code, the HTTP status, or the status of a result. */
typedef enum {
    ERROR_FAILED,      /* something broke */
    ERROR_INVALID,     /* the input is wrong, and will be wrong next time too */
    ERROR_CONFLICT,    /* the input contradicts what is stored */
    ERROR_ABSENT,      /* the input names something that does not exist */
    ERROR_UNAVAILABLE, /* may work later: the database is away, the memory is taken */
    ERROR_UNSUPPORTED, /* this device cannot do it */
    ERROR_DENIED,      /* the token or the key is not good for it */
    ERROR_BUSY,        /* someone else has the device */
    ERROR_BUILD,       /* a kernel does not compile */
    ERROR_WRONG,       /* the device computed a wrong result */
    ERROR_UNVERIFIED,  /* or the kernel did, which is new to this kind of device */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[2048]; /* for the user; may quote anyone's bytes, so clean it on the way out */
} Error;

void error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);

/* Puts "context: " before the message and keeps the kind. */
void error_add_context(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* For `return fail(...)`. Macros, so that the analyser sees the false. */
#define fail_as(error, kind, ...) (error_set(error, kind, __VA_ARGS__), false)
#define fail(error, ...) fail_as(error, ERROR_FAILED, __VA_ARGS__)
#define fail_invalid(error, ...) fail_as(error, ERROR_INVALID, __VA_ARGS__)
#define fail_wrong(error, ...) fail_as(error, ERROR_WRONG, "wrong result: " __VA_ARGS__)
#define fail_null(error, kind, ...) (error_set(error, kind, __VA_ARGS__), NULL)
#define fail_within(error, ...) (error_add_context(error, __VA_ARGS__), false)
