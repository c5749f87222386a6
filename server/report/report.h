/* One self-contained, printable page that passes or fails each device of a batch. For a device that is asked
 * for by name, it also has the case to put to the vendor. */
#pragma once

#include "server/report/assessment.h"

/* The page loads nothing and runs nothing. */
#define REPORT_POLICY "default-src 'none'; style-src 'unsafe-inline'"

#define REPORT_VERDICT_HEADER "Clfleet-Verdict"

/* Fails unless it names hosts. */
bool report_check_filter(const json_t *filter, Error *error);

/* `verdict` is the worst of all. ERROR_ABSENT if the filter matches nothing. */
bool report_make(Store *store, const json_t *filter, Buffer *page, Acceptance *verdict, Error *error);
