/* Requests about panes, and their listing. Dashboards also talk to pane processes directly. */
#pragma once

#include "base/codec.h"

enum pane_status { PANE_STARTING, PANE_RUNNING, PANE_STOPPED, PANE_EXITED };
static const char *const pane_status_names[] = {"starting", "running", "stopped", "exited"};

/* The start of a pane's listing. The agent feature adds to it; client/listing.h has the whole. */
struct pane_summary {
    int id;
    const char *branch; /* NULL on the host */
    enum pane_status status;
    struct maybe_int exit_status;
    const char *command, *cwd;
    int cols, rows;
    struct strv argv;
    const char *network, *problem;
    int alerts;
    bool unseen;
    const char *alert;
    int pid;
    bool restarts; /* it is one of its template's */
};
CODEC(pane_summary, FIELD(id), FIELD(branch), ENUM(status, pane_status_names), FIELD(exit_status),
      FIELD(command), FIELD(cwd), FIELD(cols), FIELD(rows), FIELD(argv), FIELD(network),
      FIELD(problem), FIELD(alerts), FIELD(unseen), FIELD(alert), OR_NULL(pid), IF_SET(restarts));

struct new_pane_request {
    const char *branch;
    bool host;       /* in place of a branch */
    struct strv env; /* for the host */
    struct strv argv;
    const char *cwd;
    int like; /* a pane whose folder to start in, if it is in the same place */
    int cols, rows;
    bool closes;       /* by itself, when its program succeeds */
    bool wait;         /* the answer comes once the program has started */
    bool in_subfolder; /* by default, where the branch was made from */
};
CODEC(new_pane_request, FIELD(branch), FIELD(host), FIELD(env), FIELD(argv), BYTES(cwd),
      FIELD(like), FIELD(cols), FIELD(rows), FIELD(closes), FIELD(wait), FIELD(in_subfolder));

/* Any request that only names a pane. The others about a pane have that member too. */
struct pane_request {
    int pane;
    bool history; /* for "pane.capture" */
};
CODEC(pane_request, FIELD(pane), FIELD(history));

struct send_request {
    int pane;
    struct buf text;
    bool paste;
    struct strv keys; /* pressed after the text */
};
CODEC(send_request, FIELD(pane), FIELD(text), FIELD(paste), FIELD(keys));

/* "pane.paste". */
struct paste_request {
    int pane;
    struct strv paths;     /* absolute */
    const char *clipboard; /* in their place: "image" or "any" */
    struct strv env;       /* the client's, to find its display */
};
CODEC(paste_request, FIELD(pane), FIELD(paths), FIELD(clipboard), FIELD(env));

struct paste_result {
    struct strv pasted; /* the paths, as the pane got them */
};
CODEC(paste_result, FIELD(pasted));

/* "layout.set", and DATA/layout.json: the dashboard's tabs and splits. The server reads none. */
struct stored_layout {
    json_t *layout;
};
CODEC(stored_layout, FIELD(layout));
