#include "server/store/queries.h"

#include <pthread.h>
#include <string.h>

#include "common/embedded.h"
#include "common/text.h"

#define MARKER "-- name: "

extern const Embedded EMBEDDED_QUERIES[];

static json_t *by_name;

static void index_queries(void) {
    by_name = json_object();
    for (const Embedded *file = EMBEDDED_QUERIES; file->name; file++)
        for (const char *start = strstr(file->data, MARKER), *end = NULL; start; start = end) {
            const char *name = start + strlen(MARKER);
            end = strstr(name, MARKER);
            json_object_setn_new(by_name, name, strcspn(name, "\n"),
                                 json_stringn(start, end ? (size_t)(end - start) : strlen(start)));
        }
}

const char *queries_find(const char *name, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_queries);
    const char *sql = text_field(by_name, name);
    if (!sql)
        error_set(error, ERROR_FAILED, "there is no query named %s", name);
    return sql;
}
