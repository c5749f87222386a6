/* Builds rows in COPY's text format, a cell at a time. */
#pragma once

#include "common/os/clock.h"
#include "common/text.h"

void copy_text(Buffer *rows, const char *text); /* NULL is SQL's NULL */
void copy_integer(Buffer *rows, int64_t number);
void copy_unless_zero(Buffer *rows, int64_t number);
void copy_number(Buffer *rows, double number); /* to six digits; NULL unless it is finite */
void copy_time(Buffer *rows, Moment moment);
void copy_json(Buffer *rows, const json_t *value);
void copy_bytes(Buffer *rows, const Buffer *bytes);
void copy_end_row(Buffer *rows);
