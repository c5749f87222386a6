#include "server/import/options.h"

#include "common/text.h"
#include "server/import/numbers.h"

bool options_read(const json_t *given, ImportOptions *options, Error *error) {
    const char *order = text_field(given, "date_order");
    const char *time = text_field(given, "time");
    *options = (ImportOptions){.encoding = text_field(given, "encoding"),
                               .host = text_field(given, "host"),
                               .has_time = time,
                               .date_order = text_index(order, DATE_ORDER_NAMES)};
    if (!numbers_read_option(text_field(given, "decimal"), &options->decimal_mark, error))
        return false;
    if (order && options->date_order == DATES_UNKNOWN)
        return fail_invalid(error, "--date-order must be dmy, mdy or ymd");
    DateOrder of_time = time && !order ? dates_evident_order(time) : options->date_order;
    return !time || dates_read(time, of_time, &options->time, error) || fail_within(error, "--time");
}
