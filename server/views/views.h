/* Documents that are worked out from a survey; see docs/openapi.json. The caller owns each. */
#pragma once

#include "server/views/survey.h"

typedef struct {
    size_t start, limit;
} Paging;

typedef json_t *View(const Survey *survey, const json_t *filter, Paging paging);

View view_standings, view_distribution, view_heat_map;

/* These load what they need, and give NULL on failure. */
json_t *view_comparison(Store *store, const json_t *filter, Error *error);
json_t *view_moves(Store *store, const json_t *filter, Error *error);

/* What they share, in parts.c. */

/* Null unless it is finite. */
json_t *view_number(double number);

/* To five decimals. */
json_t *view_fraction(double fraction);

/* A new object with `metric`, `method`, `unit`, `better`, and any `description`. */
json_t *view_metric(const Metric *metric, const char *description);

/* Takes over `items`, which are one page of `total`. */
json_t *view_list(json_t *items, size_t total, Paging paging);

/* For sorting: NAN comes last. */
int view_order(double a, double b);

/* For sorting, the worst first: a failure, and then by the distance. */
double view_urgency(const Place *place);
