/*
 * Spares: machines that have booted ahead of time, one for each image and set of limits that a
 * branch was lately made with. A spare is an internal, airgapped branch without a record, so the
 * next server collects one that this one leaves behind.
 */
#pragma once

#include "branch/branch.h"
#include "server/feature.h"

extern const struct feature spare_feature;

/*
 * For a new branch whose image and limits are settled, in place of creating and starting its
 * machine. As part of the current step, makes a spare its own. False if there is none to be had.
 */
bool spare_claim(struct job *job, struct branch *branch);
/* The branch has been made from a template: the next one like it should find a spare. */
void spare_expect_more(struct job *job, const struct branch *branch);

size_t spares_ready(const struct core *core);
int64_t spares_disk(const struct core *core);
/* As part of the current step. There are none again until the next branch is made. */
void spares_discard(struct job *job, struct core *core);
