/* A full-screen view of text, with scrolling and search. */
#pragma once

#include "ui/core/app.h"

struct pager_line {
    char *text;
    enum role role;
    int key_width; /* how many of its first bytes are a key's name */
};

struct pager {
    struct view view;
    char *title;
    struct pager_line *lines;
    size_t count;
    int top, shift;
    bool follows; /* stays at the end as lines come */
    char *sought;
    /* Optional, for an owner that keeps the text current. */
    void (*changed)(struct pager *pager);
    int subject;
};

struct pager *pager_open(struct app *app, const char *title);
struct pager_line *pager_add(struct pager *pager, enum role role, const char *bytes, size_t length);
void pager_add_lines(struct pager *pager, enum role role, const char *text);
void pager_clear(struct pager *pager);

extern const struct context pager_context;
