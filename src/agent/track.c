#include "agent/track.h"

#include <time.h>

/* How long a sign must last. With no rule it is longest: a tool may run between two requests. */
enum { ASKING_MS = 300, RESTING_MS = 800, GUESSING_MS = 5000 };

static void enter(struct agent_track *track, enum agent_state state)
{
    if (state != track->state) {
        track->events += state >= AGENT_DONE;
        track->since = time(NULL);
    }
    track->state = state;
    track->pending = AGENT_NONE;
    track->mid_turn = state == AGENT_WORKING || (state == AGENT_NEEDS_YOU && track->mid_turn);
    if (!state)
        mem_replace(&track->name, NULL);
}

static void finish_turn(struct agent_track *track)
{
    track->turns++;
    enter(track, AGENT_DONE);
}

void agent_track_begin(struct agent_track *track, const char *name)
{
    mem_replace(&track->name, name);
    track->running = true;
    enter(track, AGENT_IDLE);
}

uint64_t agent_track_sign(struct agent_track *track, struct agent_sign sign, uint64_t now_ms)
{
    if (sign.state == (track->state == AGENT_DONE ? AGENT_IDLE : track->state)) {
        track->pending = AGENT_NONE;
        return 0;
    }
    if (sign.state != track->pending) {
        track->pending = sign.state;
        track->pending_ms = now_ms;
    }
    uint64_t due = track->pending_ms + (sign.state == AGENT_WORKING     ? 0
                                        : sign.state == AGENT_NEEDS_YOU ? ASKING_MS
                                        : sign.rule || !track->mid_turn ? RESTING_MS
                                                                        : GUESSING_MS);
    due = MAX(due, track->pending_ms + sign.least_ms);
    if (now_ms < due)
        return due - now_ms;
    if (sign.state == AGENT_IDLE && track->mid_turn)
        finish_turn(track);
    else
        enter(track, sign.state);
    return 0;
}

void agent_track_end(struct agent_track *track)
{
    track->running = false;
    if (track->mid_turn)
        finish_turn(track);
    else if (track->state != AGENT_DONE)
        enter(track, AGENT_NONE);
}

void agent_track_lose(struct agent_track *track)
{
    track->mid_turn = false;
    agent_track_end(track);
}

void agent_track_seen(struct agent_track *track)
{
    if (track->state == AGENT_DONE)
        enter(track, track->running ? AGENT_IDLE : AGENT_NONE);
}

struct agent_listing agent_track_listing(const struct agent_track *track)
{
    return (struct agent_listing){
        track->name, track->state, track->turns, track->events, {track->state, track->since}};
}
