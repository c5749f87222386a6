#include "server/refresh/conclusion.h"

#include "server/findings/grouping.h"
#include "server/refresh/records.h"

static bool is_covered(const Fresh *fresh, const Signal *signal) {
    return fresh->covers && fresh->covers(signal, fresh->context);
}

bool conclusion_draw(Transaction *transaction, const Fresh *fresh, Error *error) {
    AUTO(Records) records = {0};
    AUTO_FREE Members members = {0};
    if (!records_load(transaction, &fresh->signals, &records, error))
        return false;
    for (size_t i = 0; i < fresh->signals.count; i++) {
        Member member = {.signal = fresh->signals.items[i]};
        member.signal.device = stored_fleet_find(&records.fleet, member.signal.device->id);
        if (member.signal.device && is_covered(fresh, &member.signal))
            list_add(&members, member);
    }
    for (size_t i = 0; i < records.earlier.count; i++)
        if (*records.earlier.items[i].previous_id.text &&
            !is_covered(fresh, &records.earlier.items[i].signal))
            list_add(&members, records.earlier.items[i]);
    continuity_match(&members, &records.earlier);
    AUTO_FREE Findings findings = grouping_form(&members);
    continuity_settle(&findings);
    return records_save(transaction, &findings, error) &&
           transaction_execute(transaction, "note_alerts", NO_PARAMETERS, error);
}
