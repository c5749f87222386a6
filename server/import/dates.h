/* Times in the spellings that docs/import.md lists. One without a zone is in UTC. */
#pragma once

#include "common/error.h"
#include "common/os/clock.h"

/* The orders in which a file's dates may stand: a bit for each. */
typedef enum {
    DATES_DAY_FIRST = 1,
    DATES_MONTH_FIRST = 2,
    DATES_YEAR_FIRST = 4,
    DATES_ANY = 7,
} DateOrders;

/* Reads --date-order, which may be NULL. */
bool dates_read_option(const char *name, DateOrders *orders, Error *error);

/* Those of `orders` that this date allows, or all of them if it allows none. 31/1/2026 allows one. */
DateOrders dates_narrow(DateOrders orders, const char *text);

/* Fails if `orders` give different times. */
bool dates_read(const char *text, DateOrders orders, Moment *moment, Error *error);
