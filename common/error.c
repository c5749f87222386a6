#include "common/error.h"

#include "common/text.h"

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    error->kind = kind;
    text_store_arguments(error->message, format);
}

void error_add_context(Error *error, const char *format, ...) {
    Error cause = *error;
    char context[sizeof error->message];
    text_store_arguments(context, format);
    error_set(error, cause.kind, "%s: %s", context, cause.message);
}
