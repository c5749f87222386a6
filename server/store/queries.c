#include "server/store/queries.h"

#include <stdlib.h>
#include <string.h>

#include "common/embedded.h"
#include "common/text.h"

#define MARKER "-- name: "

extern const Embedded EMBEDDED_QUERIES[];

char *queries_find(const char *name, Error *error) {
    char *heading = text_format(MARKER "%s\n", name);
    const char *start = NULL;
    for (const Embedded *file = EMBEDDED_QUERIES; file->name && !start; file++)
        start = strstr(file->data, heading);
    free(heading);
    if (!start) {
        error_set(error, ERROR_FAILED, "there is no query named %s", name);
        return NULL;
    }
    const char *end = strstr(start, "\n" MARKER);
    return allocated(strndup(start, end ? (size_t)(end - start) : strlen(start)));
}
