/* The report, on standard output. Its verdict is the exit code. */
#include "server/report/report.h"

#include <stdlib.h>

#include "common/os/log.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/listing.h"
#include "server/refresh/pass.h"
#include "server/store/filter.h"

static bool make(const Settings *settings, Buffer *page, Acceptance *verdict, Error *error) {
    AUTO(json_t) *filter = listing_filter(settings, error);
    const char *burn = settings_get(settings, "burn");
    Store *store = NULL;
    return filter && (!burn || filter_add(filter, "burn", burn, error) || fail_within(error, "--burn")) &&
           report_check_filter(filter, error) && (store = database_open(settings, error)) &&
           pass_run(store, PASS_NEWS, error) && report_make(store, filter, page, verdict, error);
}

/* A mistake in the call must not read as the 2 of a failed device. */
int command_report(const Settings *settings, const Error *misuse) {
    static const int CODES[] = {[ACCEPTANCE_PASS] = 0, [ACCEPTANCE_UNTESTED] = 3, [ACCEPTANCE_FAIL] = 2};
    AUTO(Buffer) page = {0};
    Acceptance verdict = ACCEPTANCE_UNTESTED;
    Error error = misuse ? *misuse : (Error){0};
    if (misuse || !make(settings, &page, &verdict, &error)) {
        log_error("%s", error.message);
        return error.kind == ERROR_ABSENT ? CODES[ACCEPTANCE_UNTESTED] : EXIT_FAILURE;
    }
    if (fputs(page.data, stdout) < 0 || fflush(stdout) != 0) {
        log_error("cannot write to standard output");
        return EXIT_FAILURE;
    }
    log_info("The verdict is: %s.", ACCEPTANCE_NAMES[verdict]);
    return CODES[verdict];
}
