/* The dashboard's share of a branch's posture, and of the fault that stopped it. */
#pragma once

#include "client/listing.h"
#include "ui/core/draw.h"

#include <jansson.h>

void posture_draw_cell(const struct branch_listing *branch, struct canvas cell, int widest_tags);
void posture_draw_border(const struct branch_listing *branch,
                         struct canvas border); /* at its right end */
/* Returns the rows that it used: none, unless a fault has stopped or paused the branch. */
int posture_draw_fault(const struct branch_listing *branch, struct canvas canvas);
