/*
 * A job's question for the user. It goes to a client that waits for the job and has said that a
 * person is there. If there is none, or its request ends first, the answer is no.
 */
#pragma once

#include "control/messages.h"
#include "server/request.h"

/* As part of the current step. The text must be safe to display, and `yes` must outlive the step.
 */
void question_ask(struct job *job, struct core *core, struct job_question question, bool *yes);

/* For the server. */
void question_answer(struct request *request);   /* handles "job.answer" */
void question_drop_all(struct request *request); /* those that were asked on its account */
