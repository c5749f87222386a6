/* Stores signed documents, however they came: by HTTP or in a file. The caller has verified the seal. */
#pragma once

#include "common/signing.h"
#include "server/store/store.h"

#define INTAKE_UNKNOWN_KEY HEADER_KEY ": this key is not enrolled here, or has been revoked"

/* One row: the host's id and its name. NULL on failure, with ERROR_ABSENT for a key that is not a live one.
 */
Rows *intake_find_host(Store *store, const Seal *seal, Error *error);

/* `enrolment` has passed document_check_enrolment. `token_id` is NULL from the command line. */
bool intake_enrolment(Store *store, const Seal *seal, const json_t *enrolment, const char *token_id,
                      bool *is_new, Error *error);

/* `run` is the parsed `body`, and has passed document_check_run. */
bool intake_run(Store *store, const char *host_id, const Seal *seal, const Buffer *body, const json_t *run,
                bool *is_new, Error *error);
