/* Times as people save them: 2026-03-04, 2026/03/04, 20260304, 4.3.2026, 3/4/2026, 4-Mar-26 or March 4, 2026,
 * with 15:30 or 3:30:00 PM and a zone or an offset; a spreadsheet's serial number; or seconds or milliseconds
 * since 1970. One without a zone is in UTC. */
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
