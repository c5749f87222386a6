/* The report, on standard output. Its verdict is the exit code. */
#include "server/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/log.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/commands/remote.h"
#include "server/store/filter.h"

static bool fetch(const Settings *settings, const json_t *filter, Buffer *page, Acceptance *verdict,
                  Error *error) {
    AUTO(HttpAnswer) answer = {0};
    if (!remote_send(settings, &(RemoteCall){"report", .filter = filter}, &answer, error))
        return false;
    buffer_append(page, answer.body.data, answer.body.size);
    for (*verdict = 0; *verdict <= ACCEPTANCE_FAIL; ++*verdict) {
        AUTO_FREE char *header = text_format("\n" REPORT_VERDICT_HEADER ": %s\r", ACCEPTANCE_NAMES[*verdict]);
        if (strcasestr(answer.headers.data, header))
            return true;
    }
    return fail(error, "%s gave no verdict with the report", settings_get(settings, "server"));
}

/* A device whose runs are not analysed yet is not passed, so a server that is behind does no harm. */
static bool make(const Settings *settings, Buffer *page, Acceptance *verdict, Error *error) {
    AUTO(json_t) *filter = api_filter(settings, error);
    const char *burn = settings_get(settings, "burn");
    return filter && (!burn || filter_add(filter, "burn", burn, error) || fail_within(error, "--burn")) &&
           report_check_filter(filter, error) && api_catch_up(settings, PASS_NEWS, &(bool){false}, error) &&
           (api_is_remote(settings)
                ? fetch(settings, filter, page, verdict, error)
                : report_make(database_open(settings, error), filter, page, verdict, error));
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
    if (settings_is_on(settings, "json")) {
        AUTO(json_t) *both = json_pack("{ss ss}", "verdict", ACCEPTANCE_NAMES[verdict], "html", page.data);
        print_json(both);
    } else {
        fputs(page.data, stdout);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_error("cannot write to standard output");
        return EXIT_FAILURE;
    }
    log_info("The verdict is: %s.", ACCEPTANCE_NAMES[verdict]);
    return CODES[verdict];
}
