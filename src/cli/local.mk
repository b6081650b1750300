# In the order of the help. cmd_NAME.c defines the table cmd_NAME; see cli.h.
COMMANDS = \
	src/cli/cmd_branch.c \
	src/cli/cmd_list.c \
	src/cli/cmd_shell.c \
	src/cli/cmd_exec.c \
	src/cli/cmd_cp.c \
	src/cli/cmd_start.c \
	src/cli/cmd_stop.c \
	src/cli/cmd_restart.c \
	src/cli/cmd_pause.c \
	src/cli/cmd_resume.c \
	src/cli/cmd_rename.c \
	src/cli/cmd_checkpoint.c \
	src/cli/cmd_rollback.c \
	src/cli/cmd_destroy.c \
	src/cli/cmd_restore.c \
	src/cli/cmd_console.c \
	src/cli/cmd_diff.c \
	src/cli/cmd_accept.c \
	src/cli/cmd_fetch.c \
	src/cli/cmd_push.c \
	src/cli/cmd_check.c \
	src/cli/cmd_pr.c \
	src/cli/cmd_include.c \
	src/cli/cmd_personal.c \
	src/cli/cmd_timeline.c \
	src/cli/cmd_task_compare.c \
	src/cli/cmd_task.c \
	src/cli/cmd_mcp.c \
	src/cli/cmd_build.c \
	src/cli/cmd_setup.c \
	src/cli/cmd_templates.c \
	src/cli/cmd_templates_edit.c \
	src/cli/cmd_tools.c \
	src/cli/cmd_run.c \
	src/cli/cmd_net.c \
	src/cli/cmd_net_parked.c \
	src/cli/cmd_net_budget.c \
	src/cli/cmd_account.c \
	src/cli/cmd_open.c \
	src/cli/cmd_ssh_config.c \
	src/cli/cmd_ssh_proxy.c \
	src/cli/cmd_port.c \
	src/cli/cmd_attach.c \
	src/cli/cmd_pane.c \
	src/cli/cmd_agent_start.c \
	src/cli/cmd_agent_turn.c \
	src/cli/cmd_agent.c \
	src/cli/cmd_events.c \
	src/cli/cmd_host.c \
	src/cli/cmd_init.c \
	src/cli/cmd_doctor.c \
	src/cli/cmd_apparmor.c \
	src/cli/cmd_clean.c \
	src/cli/cmd_server.c \
	src/cli/cmd_completion.c \
	src/cli/cmd_manual.c

libcoppice_a_SOURCES += $(COMMANDS)
nodist_libcoppice_a_SOURCES += commands.c
CLEANFILES += commands.c

commands.c: scripts/list-commands Makefile
	$(AM_V_GEN)$(srcdir)/scripts/list-commands $(COMMANDS) >$@.new && mv $@.new $@

libcoppice_a_SOURCES += \
	src/cli/accepting.c src/cli/accepting.h \
	src/cli/account_prompt.c src/cli/account_prompt.h \
	src/cli/args.c \
	src/cli/branch_options.c src/cli/branch_options.h \
	src/cli/call.c \
	src/cli/chatgpt_login.c src/cli/chatgpt_login.h \
	src/cli/cli.h \
	src/cli/commands.h \
	src/cli/completion.c src/cli/completion.h \
	src/cli/completion_names.c \
	src/cli/definitions.c src/cli/definitions.h \
	src/cli/doctor_here.c \
	src/cli/everything.c src/cli/everything.h \
	src/cli/git_remote.c \
	src/cli/help.c \
	src/cli/mcp_stdio.c \
	src/cli/output.c src/cli/output.h \
	src/cli/raw_terminal.c src/cli/raw_terminal.h \
	src/cli/session.c src/cli/session.h \
	src/cli/tell.c \
	src/cli/unfetched.c

ASSETS += \
	src/cli/completion.bash \
	src/cli/completion.fish \
	src/cli/completion.zsh \
	src/cli/manual.roff
