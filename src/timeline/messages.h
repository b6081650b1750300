/* Requests about a branch's timeline, and their results. */
#pragma once

#include "base/codec.h"

/* The moment that an entry is of. */
enum turn_kind {
    TURN_FINISHED, /* an agent has finished a turn */
    TURN_START,    /* an agent has started, on files that no entry leads to */
    TURN_REWIND,   /* the branch is about to be rewound */
};
static const char *const turn_kind_names[] = {"turn", "start", "rewind"};

/* The work in a repository before and after, as commits in the host's copy. */
struct turn_repo {
    const char *path, *from, *to;
};
CODEC(turn_repo, BYTES(path), FIELD(from), FIELD(to));

/* What has happened since the entry before. */
struct turn {
    enum turn_kind kind;
    int number; /* of a finished turn */
    const char *agent;
    struct maybe_int files, added, removed;
    int64_t tokens;
    struct strv hosts;
    const char *note;
    const char *screen; /* of the agent's pane; hostile text */
    struct turn_repo *repos;
    size_t repo_count;
};
CODEC(turn, ENUM(kind, turn_kind_names), FIELD_AS("turn", number), FIELD(agent), FIELD(files),
      FIELD(added), FIELD(removed), FIELD(tokens), FIELD(hosts), FIELD(note), FIELD(screen),
      ARRAY(repos, repo_count, turn_repo));

struct listed_turn {
    const char *label, *time;
    bool kept;    /* it has a checkpoint */
    bool current; /* the branch's files go on from it */
    struct turn turn;
};
CODEC(listed_turn, FIELD(label), FIELD(time), FIELD(kept), FIELD(current), FLAT(turn, turn));

/* The result of "timeline.list", with only that one if a turn was named. */
struct timeline_listing {
    const char *off;           /* why no turns are being added, or NULL */
    struct listed_turn *turns; /* oldest first */
    size_t count;
};
CODEC(timeline_listing, FIELD(off), ARRAY(turns, count, listed_turn));

/* The result of "timeline.size": the disk that only its entries use. */
struct timeline_size {
    struct maybe_int size;
};
CODEC(timeline_size, FIELD(size));

/* "timeline.list", ".system", ".rewind", ".fork" and ".switch". */
struct turn_request {
    const char *branch;
    const char *turn; /* a number or a label */
    bool undo;        /* in place of that: as it was before the last rewind */
    const char *name; /* of a fork; by default one is made up */
    bool no_agent;
    bool off;
};
CODEC(turn_request, FIELD(branch), FIELD(turn), FIELD(undo), FIELD(name), FIELD(no_agent),
      FIELD(off));
