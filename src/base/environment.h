/* This process's variables, for a server that has those of whoever started it. */
#pragma once

#include <jansson.h>

/* A new object. It leaves out what is not UTF-8, and what would take it past 256 KiB. */
json_t *environment_find(void);
