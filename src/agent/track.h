/*
 * A pane's agent over time. A sign must last a moment before it counts, so that a half-drawn frame
 * or a pause between two steps is no event. The caller keeps the clock for that.
 */
#pragma once

#include "agent/judge.h"
#include "agent/messages.h"

#include <stdint.h>

/* {0} is a pane without an agent. */
struct agent_track {
    char *name;
    bool running; /* if not, all that is left of it is that it is done */
    enum agent_state state;
    int turns;     /* ever finished */
    int events;    /* how often it has come to need the user or be done */
    int64_t since; /* when the state began, in seconds of the calendar */
    bool mid_turn;
    enum agent_state pending;
    uint64_t pending_ms;
};

void agent_track_begin(struct agent_track *track, const char *name);
/* Returns in how many ms to give it a sign again, even the same one; 0 for no need. */
uint64_t agent_track_sign(struct agent_track *track, struct agent_sign sign, uint64_t now_ms);
void agent_track_end(struct agent_track *track);  /* its process ended, and so its turn */
void agent_track_lose(struct agent_track *track); /* its machine stopped; no turn ends */
void agent_track_seen(struct agent_track *track);

struct agent_listing agent_track_listing(const struct agent_track *track); /* points into it */
