/* DATA/layout.json: the dashboard's tabs and splits, which the server keeps but does not read. */
#pragma once

#include "server/server.h"

bool layout_load(struct server *server, struct error *error);
void layout_set(struct server *server, json_t *layout);
void layout_save(struct server *server); /* now, if a change is waiting to be saved */
