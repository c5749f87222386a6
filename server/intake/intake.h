/* Stores signed documents, however they came: by HTTP or in a file. The caller has verified the seal. */
#pragma once

#include "common/documents/sealed.h"
#include "server/admin/actor.h"
#include "server/store/store.h"
#include "server/threads/convoy.h"

#define INTAKE_UNKNOWN_KEY HEADER_KEY ": this key is not enrolled here, or has been revoked"

/* One row: the host's id and its name. NULL on failure, with ERROR_DENIED for a key that is not live. */
Rows *intake_find_host(Store *store, const Seal *seal, Error *error);

/* `enrolment` has passed document_check_enrolment. */
bool intake_enrolment(Store *store, const Seal *seal, const json_t *enrolment, const Actor *actor,
                      bool *is_new, Error *error);

/* How a server's runs reach the database. Most of what one costs there is the same for several, so those that
 * come at once go together. */
typedef struct {
    Convoy *convoy;
    Gate *connections; /* that uploads may take */
} Lanes;

Lanes intake_create_lanes(size_t connections);
void intake_destroy_lanes(Lanes *lanes);

/* `run` is the parsed body, which passed document_check_run; `digest` is the body's. ERROR_DENIED as above.
 */
bool intake_run(Store *store, const Lanes *lanes, const Sealed *sealed, const Digest *digest,
                const json_t *run, bool *is_new, Error *error);

/* What gets columns, of such a run and of each of its results. The rest stays in the signed bytes alone. The
 * caller owns the object. */
json_t *intake_run_fields(const json_t *run);
#define INTAKE_RESULT_TEXTS "metric", "unit", "better", "description", "status", "reason"
#define INTAKE_RESULT_NUMBERS "method", "value", "low", "high", "spread"
