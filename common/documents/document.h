/* The signed documents, from runs to check-ins: the one definition of what is valid. See docs/openapi.json.
 */
#pragma once

#include <jansson.h>

#include "common/error.h"

#define DOCUMENT_FORMAT 1
#define DOCUMENT_MAX_BYTES (4 * MIB)
#define DOCUMENT_MOST_NAME_BYTES 255
#define DOCUMENT_MOST_RESULTS 1000
#define DOCUMENT_MOST_LABELS 64
#define DOCUMENT_MOST_VALUES 500000
#define DOCUMENT_MOST_ITEMS 100 /* in each list of a check-in */

/* Strict JSON, with every number as a real. The caller owns the result; NULL if it is not JSON. */
json_t *document_parse(const char *body, size_t size, Error *error);

bool document_check_run(const json_t *run, Error *error);
bool document_check_enrolment(const json_t *enrolment, Error *error);
bool document_check_check_in(const json_t *check_in, Error *error);
bool document_check_rotation(const json_t *rotation, Error *error);

/* Of a host. `labels` may be NULL. Without `needs_values`, a value may be null. */
bool document_check_labels(json_t *labels, bool needs_values, Error *error);

/* What the new key signs in a rotation, to show that the host holds it too. The caller frees it. */
char *document_rotation_claim(const char *old_key);

/* One line, with seven significant digits: finer than any timer. The caller frees it. */
char *document_serialise(const json_t *document);

/* Whole numbers as integers, which keep all of their digits. Null unless it is finite. */
json_t *document_number(double value);
