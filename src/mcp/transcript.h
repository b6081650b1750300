/*
 * What a delegated agent printed: the JSON lines of Claude Code, Codex or Gemini CLI, whose kinds
 * of event do not clash. The bytes are a guest's.
 */
#pragma once

#include "base/buf.h"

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

/* Lines that are not events are passed over. */
void transcript_parse(struct transcript *transcript, const char *bytes, size_t length);
void transcript_free(struct transcript *transcript);
