#include "server/report/chart.h"

#include <math.h>

#include "common/os/clock.h"
#include "server/report/html.h"

#define LEFT 54
#define RIGHT 332
#define TOP 8
#define BOTTOM 112
/* The axis spans at least this share of its top, so that noise does not look like a cliff. */
#define LEAST_SPAN 0.1
/* A line is broken where its phase did not run. */
#define GAP_SHARE 0.04
#define MOST_DOTS 100

typedef struct {
    double low, high;
} Range;

static double place(double value, Range range, double from, double to) {
    return range.high > range.low ? from + (to - from) * (value - range.low) / (range.high - range.low)
                                  : (from + to) / 2;
}

static Words name_x(const Chart *chart, double x) {
    return chart->is_dated ? words_format("%.10s", clock_format((Moment)x).text) : words_format("%.0f s", x);
}

static void draw_axes(const Chart *chart, Range x, Range y, Buffer *page) {
    for (int i = 0; i <= 2 && y.high >= y.low; i++) {
        int at = BOTTOM - i * (BOTTOM - TOP) / 2;
        buffer_format(page, "<path class=grid d='M%d %dH%d'/><text x=%d y=%d text-anchor=end>%s</text>", LEFT,
                      at, RIGHT, LEFT - 5, at + 3, words_of_number(y.low + i * (y.high - y.low) / 2).text);
    }
    buffer_format(page, "<text x=%d y=%d>%s</text><text x=%d y=%d text-anchor=end>%s</text>", LEFT,
                  BOTTOM + 15, name_x(chart, x.low).text, RIGHT, BOTTOM + 15, name_x(chart, x.high).text);
}

static void draw_line(const Chart *chart, size_t line, Range x, Range y, Buffer *page) {
    AUTO(Buffer) path = {0}, marks = {0};
    double last_x = NAN;
    for (const ChartPoint *p = chart->points.items; p < chart->points.items + chart->points.count; p++) {
        double across = place(p->x, x, LEFT, RIGHT), up = place(p->y, y, BOTTOM, TOP);
        if (p->line != line)
            continue;
        if (isnan(p->y)) {
            buffer_format(&marks, "<path class=failed d='M%.1f %dV%d'/>", across, TOP, BOTTOM);
            continue;
        }
        bool is_joined = chart->is_dated ? !isnan(last_x) : p->x - last_x < GAP_SHARE * (x.high - x.low);
        buffer_format(&path, "%c%.1f %.1f", is_joined ? 'L' : 'M', across, up);
        if (line == 0 && chart->points.count <= MOST_DOTS)
            buffer_format(&marks, "<circle cx=%.1f cy=%.1f r=1.8 />", across, up);
        last_x = p->x;
    }
    buffer_format(page, "<path class=line%zu d='%s'/>%s", line, path.data ? path.data : "",
                  marks.data ? marks.data : "");
}

void chart_draw(Chart *chart, Buffer *page) {
    Range x = {INFINITY, -INFINITY}, y = x;
    bool has_failure = false;
    if (chart->points.count == 0)
        return;
    for (const ChartPoint *p = chart->points.items; p < chart->points.items + chart->points.count; p++) {
        x = (Range){fmin(x.low, p->x), fmax(x.high, p->x)};
        y = (Range){fmin(y.low, p->y), fmax(y.high, p->y)};
        has_failure |= isnan(p->y);
    }
    double padding = fmax(0, LEAST_SPAN * y.high - (y.high - y.low)) / 2;
    y = (Range){y.low - padding, y.high + padding};
    html(page, "<figure><figcaption><b>{}</b>, {}<br>", chart->title, chart->unit);
    for (size_t line = 0; line < CHART_MOST_LINES && chart->names[line]; line++)
        html(page, " <span class=key{}>{}</span>", text_of_integer((long long)line).text, chart->names[line]);
    buffer_append_text(page, has_failure ? " <span class=fail>| failed</span>" : "");
    html(page, "</figcaption><svg viewBox='0 0 340 132' role=img aria-label='{}'>", chart->title);
    draw_axes(chart, x, y, page);
    for (size_t line = CHART_MOST_LINES; line-- > 0;)
        draw_line(chart, line, x, y, page);
    buffer_append_text(page, "</svg></figure>\n");
    list_free(&chart->points);
}
