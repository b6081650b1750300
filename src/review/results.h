/* Reading review's results, for clients too. */
#pragma once

#include "base/error.h"
#include "review/messages.h"
#include "review/patch.h"

/* "2 commits and uncommitted changes", or NULL if the checkout has it all. `work` may be NULL. */
char *results_describe_work(const struct work_summary *work);
void results_list_work(const struct work_summary *work, struct strv *lines); /* the same by name */
/* "a.c, b.c and 3 more", or NULL for a clean checkout. */
char *results_describe_dirty(const struct checkout_preview *preview);

enum taken { TAKEN_NONE, TAKEN_PART, TAKEN_ALL };
static const char *const taken_names[] = {NULL, "partly accepted", "accepted"};
/* How much of a file in the repository's patch has been accepted; or, if given, of that hunk. */
enum taken results_taken(const struct compared_repo *repo, const struct patch_file *file,
                         const struct patch_hunk *hunk);
/* Adds the paths, within that repository, of the diff's others. */
void results_list_inner(const struct diff_result *diff, const struct compared_repo *repo,
                        struct strv *paths);
/* Adds what to ask of the agent, and returns the last repository that was not merged, or NULL. */
const struct pushed_repo *results_word_push(const struct push_result *result, struct buf *request);
/* What the server needs of a client's environment to sign commits and to reach a forge. */
struct strv results_client_env(void);
/* Appends the content of a diff's file, and removes that. */
bool results_take_file(const char *path, struct buf *text, struct error *error);
