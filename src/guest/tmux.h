/*
 * What a tmux client shows. Its panes belong to a server elsewhere, so tmux itself is asked, but
 * only after that server has read from a terminal or written to one.
 */
#pragma once

#include "base/buf.h"

#include <sys/types.h>

struct tmux_pane {
    pid_t pid; /* of its first program */
    int left, top, cols, rows;
    bool shown;
    bool focused; /* what is typed goes to its program */
    char *title;
};

/* {0} knows nothing yet. */
struct tmux {
    pid_t client, server;
    long long traffic; /* of the server, when it was last asked */
    bool asking;
    int answer_fd;
    struct buf answer;
    struct tmux_pane *panes; /* of the client's session */
    size_t count;
};

/* Waits a moment at most; until tmux has answered, the panes stay as they were. */
void tmux_update(struct tmux *tmux, pid_t client);
void tmux_free(struct tmux *tmux); /* leaves it {0} */
