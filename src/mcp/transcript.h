/*
 * What a delegated agent printed: JSON lines, read by the `events` in the agent's file. The bytes
 * are a guest's.
 */
#pragma once

#include "agent/definition.h"

#include <jansson.h>

struct transcript {
    struct buf report; /* its last message, not yet made safe */
    /*
     * Safe to show, and each only if it is known: session_id, outcome, is_error, turns, cost_usd,
     * input_tokens and output_tokens. Always assistant_messages, and recent, a few short lines.
     */
    json_t *facts;
};

#define AUTO_TRANSCRIPT __attribute__((cleanup(transcript_free)))

/* Lines that are not events are passed over. Without `agent` or its `events`, all is the report. */
void transcript_parse(struct transcript *transcript, const struct agent *agent,
                      const struct buf *printed);
void transcript_free(struct transcript *transcript);
