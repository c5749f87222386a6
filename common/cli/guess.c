#include "common/cli/guess.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"

#define MOST_SLIPS 3
#define SHORTEST_PART 3

void guess_consider(Guess *guess, const char *typed, const char *name) {
    AUTO_FREE char *lower = text_copy(typed);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    size_t distance = text_distance(lower, name), length = strlen(lower);
    bool is_part = length >= SHORTEST_PART && (strstr(name, lower) || text_starts_with(lower, name));
    bool is_slip = distance <= min_u64(MOST_SLIPS, max_u64(2, length / 2)) && distance < length;
    if ((is_slip || is_part) && (!guess->name || distance < guess->distance))
        *guess = (Guess){name, distance};
}
