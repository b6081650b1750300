/*
 * Between the broker and its keeper: frames of JSON, on two sockets. On the first the broker makes
 * calls, and waits for each answer. The second carries what takes time.
 *
 * The keeper also has a socket to the server, which copies to it each BROKER_POLICY, BROKER_FORGET
 * and granted BROKER_CONNECT. The server numbers those, and a request names the last that the
 * broker has seen, so the keeper never judges by an older policy than the broker did.
 */
#pragma once

#include "base/codec.h"
#include "base/wire.h"

enum { KEEPER_FD = 4 /* the server's socket in the keeper; the first socket in the broker */ };

enum keeper_message {
    /* Calls. */
    KEEPER_HELLO = 1, /* for the second socket, once */
    KEEPER_SETTINGS,  /* has config.yaml read again; for a keeper_settings */
    KEEPER_JOURNAL,   /* branch; for the descriptor of its log */
    KEEPER_LEAF,   /* host; for a "pem" with a certificate. Without a host, with the key of all */
    KEEPER_ROOTS,  /* perhaps a hash; for a "pem": see roots.h */
    KEEPER_FETCH,  /* branch and service; for a keeper_secret */
    KEEPER_REJECT, /* source and values; for "again" */
    /* On the second socket. */
    KEEPER_DIAL,    /* broker: id, branch, host, port and plain_http */
    KEEPER_CANCEL,  /* broker: id */
    KEEPER_DIALLED, /* keeper: a keeper_dialled, and its socket unless it has a problem */
    KEEPER_SETTLED, /* keeper: a secret that was pending may be ready */
    /* To the server. */
    KEEPER_STARTED, /* the broker's "pid" */
    KEEPER_FAILED,  /* the error that the broker ended with */
};

/* All that the broker says. */
struct keeper_request {
    int64_t serial, id;
    const char *branch, *host, *source;
    int port;
    bool plain_http;
    struct maybe_int hash;
    json_t *service, *values;
};
CODEC(keeper_request, FIELD(serial), FIELD(id), FIELD(branch), FIELD(host), FIELD(source),
      FIELD(port), FIELD(plain_http), FIELD(hash), FIELD(service), FIELD(values));

struct keeper_settings {
    bool valid;
    json_t *allow;
};
CODEC(keeper_settings, FIELD(valid), FIELD(allow));

struct keeper_secret {
    int answer; /* a vault_answer */
    json_t *values;
    const char *account, *source, *problem, *remedy;
};
CODEC(keeper_secret, FIELD(answer), FIELD(values), FIELD(account), FIELD(source), FIELD(problem),
      FIELD(remedy));

struct keeper_dialled {
    int64_t id;
    const char *problem, *proxy_authorization;
    int refused; /* an address_kind */
    bool is_proxy;
};
CODEC(keeper_dialled, FIELD(id), FIELD(problem), FIELD(proxy_authorization), FIELD(refused),
      FIELD(is_proxy));

/* As broker_send() and broker_receive(). */
void keeper_send(struct wire *wire, enum keeper_message type, json_t *message, int fd);
size_t keeper_receive(const char *bytes, size_t length, enum keeper_message *type,
                      json_t **message);
/* Takes `message`, and waits until all is written. */
bool keeper_write(int socket, enum keeper_message type, json_t *message);

/* Keeps core dumps and the user's debuggers from the secrets of this process. */
void keeper_hide_memory(void);
