/* The user's git settings, without those that would break git in a branch. See git.yaml. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

/*
 * `listing` is what `git config --null --list --show-scope` printed; only the global scope counts.
 * This adds "find" orders for the programs and files that the settings need.
 */
void gitconfig_ask(const struct buf *listing, struct buf *orders);
/* With the helper's answers to those, appends the file, and names what it leaves out. */
void gitconfig_write(const struct buf *listing, const struct buf *answers, bool with_secrets,
                     struct buf *out, struct strv *secrets, struct strv *unfit);
