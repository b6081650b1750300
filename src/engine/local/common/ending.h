/*
 * Why a machine stopped. Its monitor says so in its run folder, if it gets the chance. If that was
 * a fault, the server keeps it in the machine's folder until the next start.
 */
#pragma once

#include "base/error.h"

#define ENDING_FILE "ending"

/* These numbers are stored. */
enum ending { ENDING_NONE, ENDING_CLEAN, ENDING_KILLED, ENDING_OUT_OF_MEMORY, ENDING_PANIC };

/* For a monitor, while it can still reach its run folder. */
int ending_open(const char *run_folder, struct error *error);
void ending_report(int fd, enum ending ending);

/* For the server, once the monitor has gone. */
enum ending ending_find(const char *run_folder, bool memory_ran_out);
void ending_keep(const char *store, const char *id, enum ending ending);
const char *ending_explain(const char *store, const char *id); /* NULL unless it was a fault */
