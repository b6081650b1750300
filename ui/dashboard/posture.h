/* A branch's posture in words: its isolation, egress, credentials, mounts and exceptions. */
#pragma once

#include "base/buf.h"
#include "client/listing.h"
#include "ui/widgets/phrase.h"

/* From the shortest. Tags leave out the egress, and what every branch has or lacks. */
enum posture_form {
    POSTURE_TAGS,   /* vm logins mounts host-port */
    POSTURE_COUNTS, /* vm · allowlist · 2 logins · 1 mount · host-port */
    POSTURE_NAMES,  /* own kernel · allowlist · logins: github, openai · mounts: ~/inbox · host-port
                     */
};

/*  The caller frees the text. */
char *posture_text(const struct branch_listing *branch, enum posture_form form);
/* In the longest of the forms from `least` to `most` that fits, or else in `least`. */
char *posture_fit(const struct branch_listing *branch, enum posture_form least,
                  enum posture_form most, int cols);

/* A warning if it has been let into something of the host's. */
enum role posture_role(const struct branch_listing *branch);

void posture_say(const struct branch_listing *branch, struct phrase *phrase); /* for a table */
void posture_draw_border(const struct branch_listing *branch,
                         struct canvas border); /* at its right end */
/* Returns the rows that it used: none, unless a fault has stopped or paused the branch. */
int posture_draw_fault(const struct branch_listing *branch, struct canvas canvas);
