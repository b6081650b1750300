/*
 * A connection to a pane process, for the server and for dashboards. That process parses hostile
 * output, so what it sends is checked in turn. Only `lost` may free the connection.
 */
#pragma once

#include "base/paths.h"
#include "term/input.h"
#include "term/pane_protocol.h"
#include "term/picture.h"
#include "term/viewport.h"

#include <uv.h>

/* All but `lost` are optional. */
struct pane_client_events {
    void (*updated)(void *user); /* the picture; ask for the next when it is painted */
    void (*alert)(void *user, const char *text); /* one safe line; empty for the bell */
    void (*clipboard)(void *user, const char *bytes, size_t length);
    void (*resized)(void *user, int cols, int rows);
    void (*lost)(void *user);
};

/* Safe text, or NULL if the connection ended first. */
typedef void pane_answer_fn(void *user, const char *text);

struct pane_client;

char *pane_socket_path(const struct paths *paths, int id);
struct pane_client *pane_client_open(uv_loop_t *loop, const struct paths *paths, int id,
                                     const struct pane_client_events *events, void *user);
void pane_client_free(struct pane_client *client); /* open questions get NULL; NULL is allowed */

struct picture *pane_client_picture(struct pane_client *client);
void pane_client_next(struct pane_client *client); /* asks for an update, unless it has already */

void pane_client_input(struct pane_client *client, const struct input_event *event);
void pane_client_type(struct pane_client *client, const char *bytes, size_t length);
void pane_client_resize(struct pane_client *client, int cols, int rows);
void pane_client_resize_cells(struct pane_client *client, int cols, int rows,
                              struct cell_size cell);
void pane_client_outer_colours(struct pane_client *client, const struct outer_colours *colours);
void pane_client_viewport(struct pane_client *client, enum viewport_command command, int col,
                          int row, const char *text);
void pane_client_ask(struct pane_client *client, enum pane_question question,
                     pane_answer_fn *answered, void *user);

void pane_client_attach(struct pane_client *client, int pty, bool new_program); /* takes `pty` */
void pane_client_detach(struct pane_client *client);
void pane_client_quit(struct pane_client *client);
