/*
 * Every command, by subject and in the order of the help. The first that fits a command line is
 * taken, so a word alone comes after the commands that it begins.
 */
#include "cli/commands.h"

#include "cli/cli.h"

extern const struct cli_command command_branch, command_list, command_shell, command_exec,
    command_cp, command_start, command_stop, command_restart, command_pause, command_resume,
    command_rename, command_checkpoint, command_rollback, command_destroy, command_restore,
    command_console;
static const struct cli_command *const branch_commands[] = {&command_branch,
                                                            &command_list,
                                                            &command_shell,
                                                            &command_exec,
                                                            &command_cp,
                                                            &command_start,
                                                            &command_stop,
                                                            &command_restart,
                                                            &command_pause,
                                                            &command_resume,
                                                            &command_rename,
                                                            &command_checkpoint,
                                                            &command_rollback,
                                                            &command_destroy,
                                                            &command_restore,
                                                            &command_console,
                                                            NULL};

extern const struct cli_command command_diff, command_accept, command_fetch, command_push;
static const struct cli_command *const review_commands[] = {&command_diff, &command_accept,
                                                            &command_fetch, &command_push, NULL};

extern const struct cli_command command_task_list, command_task_wait, command_task_test,
    command_task_accept, command_task_destroy, command_task, command_mcp_config, command_mcp_tasks,
    command_mcp_join, command_mcp;
static const struct cli_command *const task_commands[] = {&command_task_list,
                                                          &command_task_wait,
                                                          &command_task_test,
                                                          &command_task_accept,
                                                          &command_task_destroy,
                                                          &command_task,
                                                          &command_mcp_config,
                                                          &command_mcp_tasks,
                                                          &command_mcp_join,
                                                          &command_mcp,
                                                          NULL};

extern const struct cli_command command_build, command_templates_list, command_templates_show,
    command_templates_new, command_templates_edit, command_templates_check,
    command_templates_approve, command_templates_save, command_templates_remove, command_tools_list,
    command_tools_show, command_run;
static const struct cli_command *const template_commands[] = {&command_build,
                                                              &command_templates_list,
                                                              &command_templates_show,
                                                              &command_templates_new,
                                                              &command_templates_edit,
                                                              &command_templates_check,
                                                              &command_templates_approve,
                                                              &command_templates_save,
                                                              &command_templates_remove,
                                                              &command_tools_list,
                                                              &command_tools_show,
                                                              &command_run,
                                                              NULL};

extern const struct cli_command command_net_log, command_net_held, command_net_allow,
    command_net_deny, command_net_forget, command_net_rules, command_net_status,
    command_account_add, command_account_list, command_account_set, command_account_unset,
    command_account_default, command_account_remove;
static const struct cli_command *const network_commands[] = {
    &command_net_log,        &command_net_held,
    &command_net_allow,      &command_net_deny,
    &command_net_forget,     &command_net_rules,
    &command_net_status,     &command_account_add,
    &command_account_list,   &command_account_set,
    &command_account_unset,  &command_account_default,
    &command_account_remove, NULL};

extern const struct cli_command command_open, command_ssh_config, command_ssh_proxy,
    command_port_list, command_port_forward, command_port_close, command_port_grant,
    command_port_revoke, command_port;
static const struct cli_command *const access_commands[] = {
    &command_open,         &command_ssh_config,
    &command_ssh_proxy,    &command_port_list,
    &command_port_forward, &command_port_close,
    &command_port_grant,   &command_port_revoke,
    &command_port,         NULL};

extern const struct cli_command command_attach, command_pane_new, command_pane_list,
    command_pane_send, command_pane_paste, command_pane_capture, command_pane_wait,
    command_pane_restart, command_pane_kill, command_agent_start, command_agent_list,
    command_agent_explain, command_agent_resume, command_agent_rules;
static const struct cli_command *const pane_commands[] = {
    &command_attach,       &command_pane_new,     &command_pane_list,
    &command_pane_send,    &command_pane_paste,   &command_pane_capture,
    &command_pane_wait,    &command_pane_restart, &command_pane_kill,
    &command_agent_start,  &command_agent_list,   &command_agent_explain,
    &command_agent_resume, &command_agent_rules,  NULL};

extern const struct cli_command command_host_add, command_host_list, command_host_remove;
static const struct cli_command *const host_commands[] = {&command_host_add, &command_host_list,
                                                          &command_host_remove, NULL};

extern const struct cli_command command_init, command_doctor, command_apparmor, command_clean,
    command_server_status, command_server_stop, command_completion, command_complete,
    command_manual;
static const struct cli_command *const setup_commands[] = {
    &command_init,          &command_doctor,
    &command_apparmor,      &command_clean,
    &command_server_status, &command_server_stop,
    &command_completion,    &command_complete,
    &command_manual,        NULL};

const struct cli_group cli_groups[] = {
    {"Branches", branch_commands},
    {"Their work", review_commands},
    {"Tasks", task_commands},
    {"Templates", template_commands},
    {"Network and credentials", network_commands},
    {"Editors and ports", access_commands},
    {"Panes", pane_commands},
    {"Hosts", host_commands},
    {"Set-up", setup_commands},
    {0},
};

const struct cli_command *cli_command_at(size_t index)
{
    for (const struct cli_group *group = cli_groups; group->title; group++)
        for (const struct cli_command *const *command = group->commands; *command; command++)
            if (index-- == 0)
                return *command;
    return NULL;
}
