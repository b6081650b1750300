/*
 * Giving a running machine another id. Its monitor holds its files and sockets by descriptor, so
 * their folders can move under it. Its cgroups keep their names, which its run folder records.
 */
#pragma once

#include "engine/engine.h"

bool rename_machine(struct engine *engine, const char *id, const char *new_id, struct error *error);
