#include "server/import/origin.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define UNNAMED "unnamed device"

Digest origin_identify(const Origin *origin, const char *figures) {
    AUTO_FREE char *all = text_format("%" PRId64 " %s", origin->is_time_given ? origin->time : 0, figures);
    return digest_of(all, strlen(all));
}

const char *origin_model(const Origin *origin, const char *named, Batch *batch) {
    static const char WARNING[] = "names no model, so its devices are compared with every '" UNNAMED
                                  "' of this tool; give --model if those are not all alike";
    if (origin->model || (named && *named))
        return origin->model ? origin->model : named;
    if (!texts_have(&batch->warnings, WARNING))
        texts_add(&batch->warnings, text_copy(WARNING));
    return UNNAMED;
}

void origin_append_slug(Buffer *slug, const char *text, char joint) {
    for (bool is_first = true, has_gap = false; *text; text++) {
        char letter = (char)tolower((unsigned char)*text);
        bool is_kept = isalnum((unsigned char)letter);
        if (is_kept && has_gap && !is_first)
            buffer_append(slug, &joint, 1);
        buffer_append(slug, &letter, is_kept);
        is_first &= !is_kept;
        has_gap = !is_kept;
    }
}
