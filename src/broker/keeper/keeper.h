/*
 * Inside the keeper's process, which does for the confined broker what needs files, programs or new
 * sockets. It takes policies from the server alone, and checks each request against them.
 */
#pragma once

#include "base/proc.h"
#include "broker/accounts/vault.h"
#include "broker/common/keeper_protocol.h"
#include "broker/policy/settings.h"

struct keeper_branch {
    struct policy policy; /* with the rules of config.yaml */
    struct rules granted; /* places that the user has let a connection through to */
};

struct keeper {
    uv_loop_t loop;
    struct paths paths;
    uv_poll_t *server;
    struct buf unread; /* from the server */
    int64_t serial;
    struct keeper_branch *branches;
    size_t branch_count;
    struct broker_settings settings;
    bool valid_settings; /* until then, nothing gets out */
    char *fallback_proxy;

    struct proc *broker;
    size_t logged; /* of the broker's messages */
    uv_timer_t *last_moment;

    /* For keeper_requests.c. */
    struct wire *calls, *news;
    bool distrusts; /* no more is answered */
    struct authority *authority;
    struct vault *vault;
    struct secret *issued; /* the last of each source */
    size_t issued_count;
    struct keeper_dial **dials;
    size_t dial_count;
};

void keeper_catch_up(struct keeper *keeper, int64_t serial); /* with the server's messages */
struct keeper_branch *keeper_find_branch(struct keeper *keeper, const char *id); /* or NULL */
void keeper_load_settings(struct keeper *keeper);
void keeper_quit(struct keeper *keeper); /* once the broker has had a moment to end by itself */

/* Answers the broker's calls on `fd`, which it takes. */
void keeper_requests_open(struct keeper *keeper, int fd);
void keeper_requests_close(struct keeper *keeper);
