#include "agent/parent/commands/commands.h"
#include "agent/parent/state/journal.h"
#include "agent/parent/upload/check_in.h"
#include "agent/parent/upload/spool.h"
#include "common/os/log.h"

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
