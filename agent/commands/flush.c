#include "agent/commands/commands.h"
#include "agent/journal.h"
#include "agent/upload/check_in.h"
#include "agent/upload/spool.h"
#include "common/log.h"

static bool flush(Uplink *uplink, Error *error) {
    if (spool_count(uplink->folder).waiting == 0)
        log_info("No run is waiting.");
    if (check_in_after_flush(uplink, error))
        return true;
    journal_keep_error(uplink->folder, error->message);
    return false;
}

bool command_flush(const Settings *settings, Error *error) {
    return uplink_use(settings, flush, error);
}
