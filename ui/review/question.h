/* The questions that come before something is lost or trusted. Each lists what is at stake. */
#pragma once

#include "ui/widgets/dialog.h"

/* Sends `op` for each of the branches, after listing unfetched work. */
struct loss {
    const char *title, *question, *op, *success; /* `success` is followed by the branch's name */
    const char *label;                           /* of a checkpoint, or NULL */
};
void question_loss(struct app *app, const struct strv *branches, struct loss loss);
void question_destroy(struct app *app, const struct strv *names);

/* Only the alternate key says yes, so that a second Enter cannot. Takes `data`. */
void question_flags(struct app *app, const struct accept_result *judged, dialog_fn *yes,
                    json_t *data);
