/* The helper's loop: one link at a time, and the commands that it has asked for. */
#pragma once

enum serve_place {
    SERVE_GUEST,
    SERVE_HOST, /* commands run as we do, and we end with the last link and session */
};

/* `notify` is the socket on which init reports its boot; with -1 the system is ready now. */
int serve(enum serve_place place, int notify);
