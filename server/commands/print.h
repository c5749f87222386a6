/* The items of the API's lists, for a terminal. */
#pragma once

#include "common/text.h"

/* Cleans the line, which may hold anyone's text, and keeps its indent. */
void print_line(const char *format, ...) PRINTF_LIKE(1);

void print_finding(const json_t *finding);
void print_finding_in_full(const json_t *finding);
void print_verdict(const json_t *verdict);

/* `previous` is NULL for the first. */
void print_variance(const json_t *variance, const json_t *previous);
