/* Times in the spellings that docs/import.md lists. One without a zone is in UTC. */
#pragma once

#include "common/error.h"
#include "common/os/clock.h"

typedef enum {
    DATES_UNKNOWN = -1,
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
    DATES_YEAR_FIRST
} DateOrder;

extern const char *const DATE_ORDER_NAMES[]; /* ends with NULL */

/* The order of day and month, if the spelling leaves it open and this date alone shows it: 31/1/2026. */
DateOrder dates_evident_order(const char *text);

/* `order` settles what the spelling does not. */
bool dates_read(const char *text, DateOrder order, Moment *moment, Error *error);
