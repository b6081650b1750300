/* What commands share beyond cli.h. */
#pragma once

#include "cli/cli.h"

int git_remote_main(struct cli *cli, int argc, char **argv);
int mcp_stdio_serve(struct cli *cli); /* until its input ends; returns the exit status */
void doctor_check_here(const struct paths *paths, json_t *findings);
/* Prints it on stderr. False, with cli->error set, if there is no point in asking. */
bool unfetched_print(struct cli *cli, const char *branch);

/* At a terminal, asks about files that .worktreeinclude names and that are not approved yet. */
void include_offer(struct cli *cli, const char *folder);
/* At a terminal, asks about each personal file that looks secret and has no answer yet. */
void personal_offer(struct cli *cli);
/* Gives the text to the first agent that runs in the branch, and presses Enter. */
bool tell_agent(struct cli *cli, const char *branch, const char *text);

/* Adds files, added and removed, as counted now. If that fails they are null, and it says why. */
void list_add_lines(struct cli *cli, json_t *row, const struct branch_summary *info);
/* Adds behind, conflicts, check and pull_request to rows whose `key` names a branch. */
void list_add_standing(struct cli *cli, json_t *rows, const char *key);

int accept_work(struct cli *cli);      /* `coppice accept` */
int destroy_branches(struct cli *cli); /* `coppice destroy` */

/* Runs the checks, and prints all findings or just the problems. False if any has failed. */
bool doctor_report(struct cli *cli, bool problems_only);
/* At a terminal, offers the AppArmor profile if this system needs it. False if installing failed.
 */
bool apparmor_offer(struct cli *cli);
/* Asks for a credential for one of "account.services", and stores it as the account "default". */
bool account_ask(struct cli *cli, const struct service_listing *service);
/* Takes the arguments of "agent.start", asks for what is lacking, and returns the exit status. */
bool agent_log_in(struct cli *cli, const json_t *json); /* asks for what that agent_plan lacks */
int agent_start(struct cli *cli, json_t *args);
/* Names the Incus servers that could be added, or with `asking` offers to add each. */
void hosts_offer(struct cli *cli, bool asking);

/*
 * Sees to it that ~/.ssh/config includes our settings, if the user agrees at a terminal or has done
 * so by a flag. Returns whether it does. cli->error is set if the change failed.
 */
bool ssh_offer_include(struct cli *cli, bool agreed);
void ssh_init_step(struct cli *cli); /* offers that; whatever comes of it, init goes on */
