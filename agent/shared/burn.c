#include "agent/shared/burn.h"

#include "common/text.h"

const char *const PHASE_NAMES[PHASE_COUNT] = {"matrix", "vector", "memory", "transfer", "steps"};

char *mismatch_describe(const Mismatch *mismatch) {
    Buffer text = {0};
    buffer_format(&text, "at %.1f s in the %s phase, %ju %s%s", mismatch->at_s, PHASE_NAMES[mismatch->phase],
                  (uintmax_t)mismatch->count, *mismatch->pattern.text ? "word" : "work-item",
                  text_plural(mismatch->count));
    if (mismatch->kind == PLACE_UNKNOWN) {
        buffer_append_text(&text, ", at no known place");
        return text.data;
    }
    buffer_format(&text, mismatch->kind == PLACE_ADDRESS ? ": address 0x%jx" : ": work-item %ju",
                  (uintmax_t)mismatch->place);
    if (mismatch->unit)
        buffer_format(&text, " on compute unit %u", mismatch->unit - 1);
    buffer_format(&text, " gave %08x, not %08x", mismatch->found, mismatch->expected);
    if (*mismatch->pattern.text)
        buffer_format(&text, " (%.32s pattern)", mismatch->pattern.text);
    return text.data;
}
