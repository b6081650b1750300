/* The options that say what a new branch is like, for every command that makes one. */
#pragma once

#include "cli/cli.h"

/* clang-format off */
#define BRANCH_OPTIONS \
    {"from", "SOURCE", "the template, BRANCH or BRANCH@CHECKPOINT to start from (default: the project's, or tpl-minimal; for an agent or a task, tpl-agent)"}, \
    {"repo", "DIR", "the git checkout to bring along (default: the one you are in)"}, \
    {"no-repo", NULL, "bring no checkout"}, \
    {"no-setup", NULL, "leave out the template's set-up, start commands and panes"}, \
    {"dirty", NULL, "bring its staged, unstaged and untracked work too"}, \
    {"ref", "REF", "start from this git branch, tag or commit, not from HEAD"}, \
    {"pr", "N", "start from this pull request, fetched from upstream or origin"}, \
    {"update", NULL, "bring a copy of a branch up to the checkout's commit"}, \
    {"host", "HOST", "where it runs (default: local)"}, \
    {"target", "MEMBER", "on a cluster, the member to run on (default: as Incus chooses)"}, \
    {"count", "N", "make N branches: NAME, NAME-2, NAME-3 and so on"}, \
    {"allow", "RULE", "add a host or a preset to its allowlist; may be repeated"}, \
    {"account", "SERVICE=NAME", "use that account for one of the template's services"}, \
    {"budget", "TOKENS", "refuse its model requests past this many tokens, such as 2M; a task's attempts share them"}, \
    {"allowlist", NULL, "reach only package sources and what is allowed (the default)"}, \
    {"proxy-only", NULL, "reach only the services that have a brokered credential"}, \
    {"open", NULL, "reach the internet and the LAN, but not the host's loopback"}, \
    {"airgap", NULL, "no network at all"}, \
    {"cpu", "N", "limit it to N cores' worth of time"}, \
    {"memory", "SIZE", "limit its memory, such as 4G (default: 3/4 of the host's)"}, \
    {"pids", "N", "limit its processes and threads (default: 8192)"}, \
    {"inbox", "DIR", "mount a host folder read-only at ~/inbox"}, \
    {"disk", "SIZE", "limit what it may write, such as 20G (default: none)"}, \
    {"vm", NULL, "run it in a virtual machine, with a kernel of its own"}, \
    {"gui", NULL, "give it your Wayland display, PipeWire and graphics card"}, \
    {"no-gui", NULL, "do not, whatever its template says"}, \
    {"kvm", NULL, "give it /dev/kvm, to run virtual machines inside"}, \
    {"no-kvm", NULL, "do not, whatever its template says"}
/* clang-format on */

/*
 * Checks them, adds the names that --count asks for, and fetches a pull request, which then counts
 * as
 * --ref. Returns 0, or the exit status.
 */
int branch_options_check(struct cli *cli, struct strv *names);
json_t *branch_options_args(const struct cli *cli, const char *name); /* of "branch.create" */
/*
 * At a terminal, before a new branch is made: offers what it could bring. With `pause`, waits until
 * the user has read what stays behind, and returns false if they give up.
 */
bool branch_options_offer(struct cli *cli, bool pause);
