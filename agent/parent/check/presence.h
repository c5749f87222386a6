/* Whether every device that a host should have is there. */
#pragma once

#include "agent/parent/check/judgement.h"

/* Only of those that --device chooses. `expected_count` is 0 if the server alone is to say. */
void presence_judge(const Settings *settings, const Inventory *listing, const Expectations *expected,
                    long long expected_count, Judgement *judgement);

/* Reads --expect. */
bool presence_read_count(const Settings *settings, long long *expected_count, Error *error);
