/* A mode starts from the tightest half of some points, so a slow group of up to half of them moves neither
 * its centre nor its spread. It is split where it has a gap that chance does not explain, and what lies
 * outside it is searched again. */
#include "server/analysis/modes.h"

#include <math.h>

#include "common/stats.h"
#include "server/analysis/levels.h"

#define LEAST_SPREAD 0.002
#define FIRST_CUT_SIGMAS 2.5 /* the first spread is too wide where the slow group is large */
#define ORDINARY_SIGMAS 3.5
#define ROUNDS 4
#define FREEDOM_TO_HALVE_ASSUMPTION 2.5
#define MAD_OF_NORMAL 0.6745
#define TIE 1e-9 /* between sums of weights */

#define LEAST_HOSTS 3
#define APART_SIGMAS 5
#define LEAST_GAP 0.01
#define LEAST_SHARE_BESIDE_GAP 0.1
/* Among n normal values, a gap of this many deviations over n lies between the tenths in one cohort of a
 * thousand. */
#define GAP_BY_CHANCE 45
#define LEAST_GAP_SIGMAS 0.5
#define MOST_PARTS 64

/* Some of the sorted points, and the mode that they lie outside of; its `hosts` is 0 if there is none. */
typedef struct {
    size_t start, end;
    Mode beside;
} Part;

static int by_level(const void *a, const void *b) {
    const Point *left = a, *right = b;
    return left->level != right->level ? ORDER(left->level, right->level)
                                       : ORDER(left->series, right->series);
}

static double weight_of(const Point *points, size_t start, size_t end) {
    double weight = 0;
    for (size_t i = start; i < end; i++)
        weight += points[i].weight;
    return weight;
}

static size_t hosts_of(const Point *points, size_t start, size_t end) {
    AUTO_FREE Numbers ids = {0};
    for (size_t i = start; i < end; i++)
        list_add(&ids, (double)points[i].host_id);
    return stats_count_distinct(ids.items, ids.count);
}

/* The upper one, where there are two. */
static size_t median_of(const Point *points, size_t start, size_t end) {
    double left = weight_of(points, start, end) / 2 + TIE;
    while (start + 1 < end && (left -= points[start].weight) >= 0)
        start++;
    return start;
}

/* The middle of the tightest half that holds the upper median. Of two equal halves that is the faster. */
static double first_centre(const Point *points, size_t start, size_t end) {
    size_t median = median_of(points, start, end), best_low = start, best_high = end - 1;
    double half = weight_of(points, start, end) / 2 - TIE, held = 0;
    for (size_t low = start, next = start; low <= median; low++) {
        while (next < end && (next <= median || held < half))
            held += points[next++].weight;
        if (held >= half &&
            points[next - 1].level - points[low].level <= points[best_high].level - points[best_low].level) {
            best_low = low;
            best_high = next - 1;
        }
        held -= points[low].weight;
    }
    return points[median_of(points, best_low, best_high + 1)].level;
}

/* The distance from the centre within which half of the weight lies. */
static double half_width(const Point *points, size_t start, size_t end, double centre) {
    double left = weight_of(points, start, end) / 2 - TIE, width = 0;
    size_t low = start;
    while (low < end && points[low].level < centre)
        low++;
    for (size_t high = low; left > 0 && (low > start || high < end);) {
        bool goes_down =
            high == end || (low > start && centre - points[low - 1].level < points[high].level - centre);
        const Point *point = goes_down ? &points[--low] : &points[high++];
        width = fabs(point->level - centre);
        left -= point->weight;
    }
    return width;
}

/* A few devices may be alike by luck, so a spread is drawn towards an assumed one. */
static double tempered(double variance, double freedom, double assumed) {
    double weight = 1 / (1 + pow(freedom / FREEDOM_TO_HALVE_ASSUMPTION, 2));
    return sqrt((variance * freedom + weight * assumed * assumed) / (freedom + weight));
}

double mode_spread(const Panel *panel, const Mode *mode) {
    return fmax(mode->spread, fmax(LEAST_SPREAD, panel->resolution / sqrt(12)));
}

/* Makes the points within `reach` its members, centres it on them, and gives their variance. */
static double recentre(Mode *mode, const Point *points, const Part *part, double reach) {
    double sum = 0, squares = 0;
    mode->start = part->start;
    while (mode->start + 1 < part->end && points[mode->start].level < mode->centre - reach)
        mode->start++;
    mode->end = mode->start + 1;
    while (mode->end < part->end && points[mode->end].level <= mode->centre + reach)
        mode->end++;
    mode->weight = weight_of(points, mode->start, mode->end);
    for (size_t i = mode->start; i < mode->end; i++) {
        double distance = points[i].level - mode->centre, share = points[i].weight / mode->weight;
        sum += share * distance;
        squares += share * distance * distance;
    }
    mode->centre += sum;
    double count = (double)(mode->end - mode->start);
    return count > 1 ? fmax(0, squares - sum * sum) * count / (count - 1) : 0;
}

static Mode fit(const Panel *panel, const Point *points, const Part *part) {
    Mode mode = {.centre = first_centre(points, part->start, part->end), .is_main = part->beside.hosts == 0};
    double assumed =
        mode.is_main ? fmax(ASSUMED_SPREAD, panel->noise) : part->beside.spread; /* fmax passes over a NAN */
    double first = half_width(points, part->start, part->end, mode.centre) / MAD_OF_NORMAL;
    size_t count = part->end - part->start;
    mode.spread = tempered(first * first, count > 1 ? (double)count / 2 : 0, assumed);
    for (int round = 0; round < ROUNDS; round++) {
        double sigmas = round ? ORDINARY_SIGMAS : FIRST_CUT_SIGMAS;
        double variance =
            recentre(&mode, points, part, levels_floor(panel, sigmas * mode_spread(panel, &mode)));
        mode.spread = tempered(variance, (double)(mode.end - mode.start - 1), assumed);
    }
    mode.hosts = hosts_of(points, mode.start, mode.end);
    return mode;
}

/* The first point above a gap that parts the mode in two; 0 if it has none. */
static size_t find_gap(const Panel *panel, const Point *points, const Mode *mode) {
    double widest = fmax(levels_floor(panel, LEAST_GAP),
                         mode->spread * fmax(LEAST_GAP_SIGMAS, GAP_BY_CHANCE / (double)mode->hosts));
    double below = 0, least = LEAST_SHARE_BESIDE_GAP * mode->weight;
    size_t found = 0;
    for (size_t i = mode->start + 1; i < mode->end; i++) {
        double gap = points[i].level - points[i - 1].level;
        below += points[i - 1].weight;
        if (gap > widest && below >= least && mode->weight - below >= least) {
            widest = gap;
            found = i;
        }
    }
    return found;
}

static bool stands_apart(const Panel *panel, const Mode *mode, const Mode *beside) {
    return mode->hosts >= LEAST_HOSTS &&
           fabs(mode->centre - beside->centre) >=
               APART_SIGMAS * fmax(mode_spread(panel, mode), mode_spread(panel, beside));
}

static int by_centre(const void *a, const void *b) {
    return ORDER(((const Mode *)b)->centre, ((const Mode *)a)->centre);
}

Mode modes_fit_one(const Panel *panel, Point *points, size_t count) {
    qsort(points, count, sizeof *points, by_level);
    return fit(panel, points, &(Part){.end = count});
}

Modes modes_find(const Panel *panel, Point *points, size_t count) {
    Modes modes = {0};
    Part parts[MOST_PARTS] = {{.end = count}};
    qsort(points, count, sizeof *points, by_level);
    for (size_t next = 0, known = 1; next < known; next++) {
        const Part *part = &parts[next];
        bool has_room = known + 2 <= MOST_PARTS;
        if (part->start == part->end)
            continue;
        Mode mode = fit(panel, points, part);
        size_t gap = has_room ? find_gap(panel, points, &mode) : 0;
        if (gap) {
            parts[known++] = (Part){part->start, gap, part->beside};
            parts[known++] = (Part){gap, part->end, part->beside};
            continue;
        }
        bool is_mode = mode.is_main || stands_apart(panel, &mode, &part->beside);
        if (is_mode)
            list_add(&modes, mode);
        if (has_room) {
            parts[known++] = (Part){part->start, mode.start, is_mode ? mode : part->beside};
            parts[known++] = (Part){mode.end, part->end, is_mode ? mode : part->beside};
        }
    }
    list_sort(&modes, by_centre);
    return modes;
}
