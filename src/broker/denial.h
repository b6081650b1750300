/* Denials as events. The broker sends each to the server, which bounds a branch's rate of them. */
#pragma once

#include "base/wire.h"
#include "broker/journal.h"
#include "server/feature.h"

/* In the broker. It passes over an entry that is no denial. */
void denial_send(struct wire *server, const char *branch_id, const struct journal_entry *entry);

/* In the server. */
void denial_emit(struct branch *branch, const json_t *message);
extern const struct feature denial_feature;
