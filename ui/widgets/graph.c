#include "ui/widgets/graph.h"

#include "base/text.h"

#include <math.h>

static const struct {
    const char *name, *brief;
    enum role role;
    double least_scale;
} figures[FIGURE_COUNT] = {
    {"CPU", "cpu", ROLE_GRAPH_CPU, 100},
    {"Memory", "mem", ROLE_GRAPH_MEMORY, 32 << 20},
    {"Disk", "disk", ROLE_GRAPH_DISK, 4 << 20},
    {"Network", "net", ROLE_GRAPH_NETWORK, 64 << 10},
};

static double value_at(const json_t *samples, enum figure figure, int age)
{
    size_t count = json_array_size(samples);
    return (size_t)age < count
               ? json_number_value(json_array_get(json_array_get(samples, count - 1 - age), figure))
               : -1;
}

double graph_latest(const json_t *samples, enum figure figure)
{
    return value_at(samples, figure, 0);
}

char *graph_format(double value, enum figure figure)
{
    if (value < 0)
        return mem_strdup("-");
    if (figure == FIGURE_CPU)
        return mem_printf("%.0f%%", value);
    return mem_printf("%s%s", text_format_size((uint64_t)value).text,
                      figure == FIGURE_NETWORK ? "/s" : "");
}

/* It doubles, so that it seldom changes. */
static double scale_for(const json_t *samples, enum figure figure, int count)
{
    double scale = figures[figure].least_scale;
    for (int age = 0; age < count; age++)
        while (value_at(samples, figure, age) > scale * 1.05)
            scale *= 2;
    return scale;
}

/* Any known value shows, as at least the lowest level. */
static int level_of(double value, double scale, int levels)
{
    return value < 0 ? 0 : CLAMP((int)ceil(value / scale * levels), 1, levels);
}

void graph_sparkline(struct canvas canvas, const json_t *samples, enum figure figure)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double scale = scale_for(samples, figure, canvas.cols);
    for (int age = 0; age < canvas.cols; age++)
        draw_repeat(canvas, canvas.cols - 1 - age, 0, 1, figures[figure].role,
                    bars[level_of(value_at(samples, figure, age), scale, 8)]);
}

/* A braille cell has two columns of four dots. */
static void draw_area(struct canvas canvas, const json_t *samples, enum figure figure, double scale)
{
    static const uint32_t left_dots[] = {0, 0x40, 0x44, 0x46, 0x47},
                          right_dots[] = {0, 0x80, 0xa0, 0xb0, 0xb8};
    for (int back = 0; back < canvas.cols; back++) {
        int left = level_of(value_at(samples, figure, 2 * back + 1), scale, 4 * canvas.rows);
        int right = level_of(value_at(samples, figure, 2 * back), scale, 4 * canvas.rows);
        for (int row = canvas.rows - 1; row >= 0 && MAX(left, right) > 0;
             row--, left -= 4, right -= 4) {
            uint32_t code = 0x2800 | left_dots[CLAMP(left, 0, 4)] | right_dots[CLAMP(right, 0, 4)];
            if (!screen_has_utf8(canvas.screen))
                code = (unsigned char)"_.=#"[MIN(MAX(left, right), 4) - 1];
            screen_put(canvas, canvas.cols - 1 - back, row, figures[figure].role,
                       (const uint32_t[]){code, 0}, 1);
        }
    }
}

void graph_box(struct canvas canvas, const json_t *samples, enum figure figure)
{
    AUTO_FREE char *latest = graph_format(graph_latest(samples, figure), figure);
    AUTO_FREE char *title = mem_printf(
        "%s %s", canvas.cols < 18 ? figures[figure].brief : figures[figure].name, latest);
    struct canvas inside = draw_box(canvas, title, false);
    double scale = scale_for(samples, figure, 2 * inside.cols);
    draw_area(inside, samples, figure, scale);
    AUTO_FREE char *top = graph_format(scale, figure);
    AUTO_FREE char *legend = mem_printf(" 0-%s, %ds ", top, 2 * inside.cols);
    if (graph_latest(samples, figure) >= 0 && text_width(legend) <= inside.cols)
        draw_right(canvas, canvas.cols - 1, canvas.rows - 1, ROLE_MUTED, legend);
}

void graph_strip(struct canvas canvas, const json_t *samples)
{
    enum { WORDS = 10, VALUE = 4, LEAST_BARS = 3, MOST_BARS = 30 };
    int count = graph_latest(samples, FIGURE_CPU) < 0
                    ? 0
                    : MIN(canvas.cols / (WORDS + LEAST_BARS + 2), FIGURE_COUNT);
    int bars = count ? MIN(canvas.cols / count - WORDS - 2, MOST_BARS) : 0;
    for (int figure = 0, col = 0; figure < count; figure++) {
        AUTO_FREE char *latest = graph_format(graph_latest(samples, figure), figure);
        col = draw_printf(canvas, col, 0, ROLE_MUTED, " %s ", figures[figure].brief);
        int width = figure == FIGURE_NETWORK ? MIN(bars, canvas.cols - col - VALUE - 4) : bars;
        graph_sparkline(draw_part(canvas, col, 0, width, 1), samples, figure);
        col = draw_printf(canvas, col + width, 0, ROLE_TEXT, " %-*s ", VALUE, latest);
    }
}

json_t *graph_add_up(const json_t *series, int length)
{
    json_t *sums = json_array();
    for (int age = length - 1; age >= 0; age--) {
        json_t *sample = json_array();
        for (int figure = 0; figure < FIGURE_COUNT; figure++) {
            double sum = -1;
            for (size_t i = 0; i < json_array_size(series); i++) {
                double value = value_at(json_array_get(series, i), figure, age);
                sum = value < 0 ? sum : MAX(sum, 0) + value;
            }
            json_array_append_new(sample, json_real(sum));
        }
        json_array_append_new(sums, sample);
    }
    return sums;
}
