/* The dashboard's share of a branch's posture, and of the fault that stopped it. */
#pragma once

#include "ui/draw.h"

#include <jansson.h>

void posture_draw_cell(const json_t *branch, struct canvas cell, int widest_tags);
void posture_draw_border(const json_t *branch, struct canvas border); /* at its right end */
/* Returns the rows that it used: none, unless a fault has stopped or paused the branch. */
int posture_draw_fault(const json_t *branch, struct canvas canvas);
