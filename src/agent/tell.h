/* Text for an agent, which must reach nothing else. */
#pragma once

#include "agent/messages.h"
#include "pane/panes.h"

/* Pastes the text into the pane, and may press Enter, if an agent there takes it now. */
struct job *tell_job(const struct pane *pane, const struct tell_request *args, struct error *error);
void tell_in(struct job *job, const struct pane *pane,
             const struct tell_request *args); /* as a step */
/*
 * Refuses a shell, which would run the text; a headless agent, which would leave it for the shell;
 * and an agent that is asking a question, which Enter would answer.
 */
bool tell_check(const struct pane *pane, struct error *error);
