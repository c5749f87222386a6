/* What an admin can decide about findings, runs and devices. Each returns once the findings show it. */
#pragma once

#include "server/admin/act.h"

/* Acknowledges, accepts or reopens a finding, or undoes the latest of those. */
Act choices_choose;

Act choices_exclude_run, choices_retire_device;

/* Has everything analysed again, and returns at once. */
Act choices_analyse;
