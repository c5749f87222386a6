/* The items of the API's lists, for a terminal. */
#pragma once

#include "common/text.h"

/* Cleans the line, which may hold anyone's text, and keeps its indent. */
void print_line(const char *format, ...) PRINTF_LIKE(1);

void print_json(const json_t *value);

/* As a page of the API. */
void print_json_list(json_t *items);

/* The items' fields under those names, which end with NULL, in aligned columns; or all as JSON. */
void print_list(bool as_json, json_t *items, const char *const *columns);

void print_finding(const json_t *finding);
void print_finding_in_full(const json_t *finding);
void print_rollout(const json_t *rollout);

/* `previous` is NULL for the first. */
void print_variance(const json_t *variance, const json_t *previous);
