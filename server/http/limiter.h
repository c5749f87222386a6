/* Allowances by name, in a table of a fixed size. A name that has not been heard lately may be forgotten,
 * which only gives it a fresh allowance. Safe to call from any thread. */
#pragma once

#include "common/base.h"

typedef struct {
    double burst, per_second; /* a rate of 0 is no limit */
} Rate;

typedef struct Limiter Limiter;

Limiter *limiter_create(Rate rate);
void limiter_destroy(Limiter *limiter);

/* Seconds until `name` may go ahead; 0 if it may now. */
double limiter_wait_s(Limiter *limiter, const char *name, double now_s);

/* The same, and if it may, takes one from its allowance. */
double limiter_spend(Limiter *limiter, const char *name, double now_s);
