/* Series of usage samples, as sparklines and area graphs. The newest sample is at the right. */
#pragma once

#include "ui/core/draw.h"

#include <jansson.h>

/* Where each figure is in a sample. */
enum figure { FIGURE_CPU, FIGURE_MEMORY, FIGURE_DISK, FIGURE_NETWORK, FIGURE_COUNT };

double graph_latest(const json_t *samples, enum figure figure); /* negative if unknown */
char *graph_format(double value, enum figure figure);           /* the caller frees it */
void graph_sparkline(struct canvas canvas, const json_t *samples, enum figure figure);
/* With a frame that names the figure, its latest value and its scale. */
void graph_box(struct canvas canvas, const json_t *samples, enum figure figure);
/* All four on one line, such as a frame's. */
void graph_strip(struct canvas canvas, const json_t *samples);
/* The sums of an array of series, over the last `length` samples. The caller owns them. */
json_t *graph_add_up(const json_t *series, int length);
