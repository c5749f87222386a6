/* An act is one change that an admin can make. It takes the body of its route and gives the reply, so the API
 * and the command line do the same. docs/openapi.json has the fields. */
#pragma once

#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "server/admin/actor.h"
#include "server/store/store.h"

#define ACT_MOST_NOTE_BYTES 4096
#define ACT_MOST_NAME_BYTES DOCUMENT_MOST_NAME_BYTES

typedef struct {
    Store *store;
    const Actor *actor;
    const char *path;     /* where several routes share an act, its last word says which */
    const char *argument; /* what the route's * matched */
    json_t *body;
} Call;

/* The caller owns the reply. NULL on failure: ERROR_ABSENT if the call names something that does not exist.
 */
typedef json_t *Act(const Call *call, Error *error);

/* Checks the body. A field that the table lacks is refused: if it is misspelt, the act could reach too far.
 */
bool act_check(const Call *call, const Field *fields, Error *error);

/* Checks that the argument is the number of `what`. */
bool act_check_id(const Call *call, const char *what, Error *error);

/* "true" if the path ends so, else "false", for a query. */
const char *act_is(const Call *call, const char *ending);

/* A whole number of the body, for a query; "" if it is not there. */
Digits act_number(const Call *call, const char *name);
#define DIGITS_OR_NULL(digits) (*(digits).text ? (digits).text : NULL)

/* Runs a query whose first column is the reply. If it gives no row, the error says that there is no `what`,
 * with the first parameter for its name. */
json_t *act_run(const Call *call, const char *query, Parameters parameters, const char *what, Error *error);

/* Takes over a reply, which may be NULL, and gives it back once the findings and the alerts show the change.
 */
json_t *act_settle(const Call *call, json_t *reply, Error *error);

/* A whole act on the `what` whose id is the argument. The query takes that id, whether the path has this
 * `ending`, and the actor. */
json_t *act_toggle(const Call *call, const char *query, const char *what, const char *ending, Error *error);
