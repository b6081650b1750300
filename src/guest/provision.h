/* What programs in the guest need to work through the broker: its CA, and some variables. */
#pragma once

#include "base/buf.h"
#include "link/frame.h"

#include <sys/types.h>

void provision_apply(const struct frame *egress); /* see LINK_EGRESS */
/* Undoes the part that would be wrong under another network mode. */
void provision_reset(void);
void provision_export(void); /* adds the variables to this process's environment */
/* Not file_replace(): a sync here would wait for the host's disk, on every start. */
void provision_file(const char *path, const char *text);
void provision_bytes(const char *path, const char *bytes, size_t length);
void provision_default(const char *path, const char *text); /* with its folders, if it is missing */
/* Only if it differs: chmod() would copy a template's file up into the branch. */
void provision_mode(const char *path, mode_t mode);
/* Replaces those lines of /etc/hosts that contain `mark`. */
void provision_hosts(const char *mark, const char *lines);

/* Appends the shell's command for NAME=VALUE. */
void provision_add_export(struct buf *script, const char *entry);
