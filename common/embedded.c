#include "common/embedded.h"

#include "common/text.h"

const Embedded *embedded_find(const Embedded *table, const char *name) {
    for (; table->name; table++)
        if (text_equal(table->name, name))
            return table;
    return NULL;
}
