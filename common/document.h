/* The signed documents, runs and enrolments: the one definition of what is valid. See docs/api.md. */
#pragma once

#include <jansson.h>

#include "common/error.h"

#define DOCUMENT_FORMAT 1
#define DOCUMENT_MAX_BYTES (4 * MIB)

/* Strict JSON, with every number as a real. The caller owns the result; NULL if it is not JSON. */
json_t *document_parse(const char *body, size_t size, Error *error);

bool document_check_run(const json_t *run, Error *error);
bool document_check_enrolment(const json_t *enrolment, Error *error);

/* One line, with seven significant digits: finer than any timer. The caller frees it. */
char *document_serialise(const json_t *document);
