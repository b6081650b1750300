/*
 * Talking to a login server from the host. Requests run `curl`, under the broker's settings, and
 * their secrets are in no command line.
 */
#pragma once

#include "base/codec.h"
#include "base/paths.h"

#include <uv.h>

#define CHATGPT_ISSUER "https://auth.openai.com"
#define CHATGPT_CLIENT "app_EMoamEEZ73f0CkXaXp7hrann" /* Codex's public one */

#define GRANT_CHATGPT "chatgpt"
#define GRANT_GOOGLE_USER "authorized_user"
#define GRANT_SERVICE_ACCOUNT "service_account"

/* What short-lived tokens are had with, and the last of them. Google's files have these names. */
struct grant {
    char *type;
    char *client_id, *client_secret, *refresh_token;
    char *client_email, *private_key, *private_key_id;
    char *access_token;
    int64_t renew_at, expires_at;
};
CODEC(grant, FIELD(type), FIELD(client_id), FIELD(client_secret), FIELD(refresh_token),
      FIELD(client_email), FIELD(private_key), FIELD(private_key_id), FIELD(access_token),
      FIELD(renew_at), FIELD(expires_at));

struct oauth_request {
    const char *url; /* https, on the usual port */
    json_t *fields;  /* of text */
    bool as_json;    /* and not as a form */
};

struct oauth_answer {
    int status;    /* 0 if none came */
    json_t *body;  /* NULL if it is not JSON */
    char *code;    /* the error that the body names, or NULL */
    char *trouble; /* for a message, if it is not the answer that was wanted; has no secret */
};

#define AUTO_ANSWER __attribute__((cleanup(oauth_answer_free)))
void oauth_answer_free(struct oauth_answer *answer);

/* Waits for the answer. False only if the request could not be started. */
bool oauth_post(const struct paths *paths, const struct oauth_request *request,
                struct oauth_answer *answer, struct error *error);
/* Starts a request that outlives this process, and writes to `output` for oauth_answer_read(). */
bool oauth_post_detached(uv_loop_t *loop, const struct paths *paths,
                         const struct oauth_request *request, int output, struct error *error);
struct oauth_answer oauth_answer_read(const char *output);

/* Takes the tokens of an answer that came at `time`. False if it has none. */
bool grant_update(struct grant *grant, const json_t *body, int64_t time);

void oauth_add_form(struct buf *out, json_t *fields);
void oauth_add_base64(struct buf *out, const void *bytes, size_t length); /* as URLs take it */
void oauth_add_unsigned_token(struct buf *out, const json_t *header, const json_t *claims);
json_t *oauth_claims(const char *token); /* of a JWT, unverified; or NULL */
