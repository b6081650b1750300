/* The checks that run in doctor's own process: the user's shell, libraries, NAT and the dashboard.
 */
#include "cli/commands.h"

#include "access/ssh_config.h"
#include "base/file.h"
#include "base/finding.h"
#include "base/proc.h"
#include "base/programs.h"
#include "guest/capture.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* It is this shell's PATH that git will use. */
static void check_remote_helper(const struct paths *paths, json_t *findings)
{
    AUTO_FREE char *helper = file_find_program("git-remote-coppice");
    AUTO_FREE char *remedy =
        mem_printf("Add %.*s to PATH, or run `make install`.",
                   (int)(strrchr(paths->self, '/') - paths->self), paths->self);
    AUTO_ERROR struct error problem = {0};
    if (!helper)
        error_set(&problem, remedy,
                  "not on PATH: `coppice fetch` works, but `git fetch BRANCH` will not");
    finding_add(findings, "git remote helper", helper, FINDING_NOTE, &problem);
}

static void check_ssh(const struct paths *paths, json_t *findings)
{
    AUTO_FREE char *ssh = file_find_program("ssh");
    AUTO_ERROR struct error problem = {0};
    if (!ssh)
        error_set(&problem, "Install the package openssh-client.",
                  "not installed, and needed for editors");
    else if (!ssh_config_is_included(paths))
        error_set(&problem, "Run: coppice ssh-config --install",
                  "editors and `ssh BRANCH" SSH_SUFFIX "` are not set up");
    finding_add(findings, "ssh", "knows BRANCH" SSH_SUFFIX, FINDING_NOTE, &problem);
}

/* The programs in libexec cannot start without these, and so cannot say which one is missing. */
static void check_libraries(json_t *findings)
{
    static const char *const libraries[][4] = {
        {"liblxc", "liblxc1", "liblxc.so.1"},
        {"libarchive", "libarchive13", "libarchive.so.13"},
        {"libssl", "libssl3", "libssl.so.3", "libssl.so.4"},
        {"libcurl", "libcurl4", "libcurl.so.4", "libcurl-gnutls.so.4"},
        {"libnghttp2", "libnghttp2-14", "libnghttp2.so.14"},
        {"libwslay", "libwslay1", "libwslay.so.1", "libwslay.so.0"},
        {"libssh2", "libssh2-1", "libssh2.so.1"}};
    AUTO_BUF struct buf present = {0};
    for (size_t i = 0; i < COUNT(libraries); i++) {
        const char *const *names = libraries[i];
        AUTO_FREE char *remedy = mem_printf("Install the package %s.", names[1]);
        if (dlopen(names[2], RTLD_LAZY) || (names[3] && dlopen(names[3], RTLD_LAZY)))
            buf_printf(&present, "%s%s", present.length ? ", " : "", names[0]);
        else
            finding_add(findings, names[0], NULL, FINDING_FAIL,
                        &(struct error){"cannot be loaded", remedy});
    }
    finding_add(findings, "libraries", buf_text(&present), FINDING_OK, NULL);
}

/* Sets up the helper's very rules, in namespaces that end with the child. */
static void check_nat(json_t *findings)
{
    enum { WORKS, REFUSED, NO_NAMESPACE };
    pid_t child = fork();
    if (child == 0 && unshare(CLONE_NEWNET) < 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0)
        _exit(NO_NAMESPACE);
    if (child == 0)
        _exit(capture_start(true, NULL) >= 0 ? WORKS : errno == EPERM ? NO_NAMESPACE : REFUSED);
    int status = 0;
    int outcome = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
                      ? WEXITSTATUS(status)
                      : NO_NAMESPACE;
    AUTO_ERROR struct error problem = {0};
    if (outcome == REFUSED)
        error_set(&problem, "Run: sudo modprobe -a nf_tables nft_chain_nat nft_nat",
                  "the kernel has none loaded, and every network mode but --airgap needs it");
    else if (outcome == NO_NAMESPACE)
        error_set(&problem, NULL, "not tried, for want of a user and a network namespace");
    finding_add(findings, "nftables NAT", "works", outcome == REFUSED ? FINDING_FAIL : FINDING_WARN,
                &problem);
}

static void check_seccomp(json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    if (prctl(PR_GET_SECCOMP) < 0)
        error_set(&problem,
                  "Boot a kernel built with CONFIG_SECCOMP_FILTER, as distributions' are.",
                  "missing, and needed to confine branches, panes and the broker");
    finding_add(findings, "seccomp", "in the kernel", FINDING_FAIL, &problem);
}

/* Only that program knows the actions that a keymap can name. */
static void check_dashboard(const struct paths *paths, json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    AUTO_FREE char *program = programs_find(paths, "coppice-dashboard", &problem);
    struct proc_result result = {0};
    if (program && !proc_run(&(struct proc_spec){LIST(program, "__doctor")}, &result))
        proc_error(&result, "does not start", &problem);
    json_auto_t *found = json_loads(buf_text(&result.out), 0, NULL);
    json_array_extend(findings, found);
    if (problem.message)
        finding_add(findings, "dashboard", NULL, FINDING_WARN, &problem);
    proc_result_free(&result);
}

void doctor_check_here(const struct paths *paths, json_t *findings)
{
    check_nat(findings);
    check_seccomp(findings);
    check_libraries(findings);
    check_dashboard(paths, findings);
    check_ssh(paths, findings);
    check_remote_helper(paths, findings);
}
