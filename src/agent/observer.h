/*
 * Gathers the evidence on one pane's agent. It is one more viewer of the pane's process, which
 * sends nothing while the screen is still, and it asks for only a few pictures a second.
 */
#pragma once

#include "pane/panes.h"

struct observer {
    struct pane *pane;
    void (*on_change)(struct observer *observer); /* the evidence may have changed */

    struct pane_client *client;
    uv_timer_t *pace, *alarm;
    char *screen, *title; /* the screen is NULL until the first picture */
    char *notice;
    uint64_t notice_ms;
    int64_t tokens;  /* the branch's, at the last tick */
    bool answered;   /* they grew before that tick */
    bool has_worked; /* so it is past its start */
    bool by_rule;    /* a rule says that it is working */
};

struct observer *observer_new(struct pane *pane, void (*on_change)(struct observer *observer));
void observer_free(struct observer *observer); /* NULL is allowed */
bool observer_read(
    struct observer *observer); /* anew, from its last picture; true if that differs */
bool observer_types_pastes(const struct observer *observer); /* so a line end is an Enter */
void observer_wake(struct observer *observer, uint64_t ms);  /* calls `on_change`; 0 cancels */
