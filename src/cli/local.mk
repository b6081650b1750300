coppice_SOURCES += \
	src/cli/args.c \
	src/cli/branch_options.h \
	src/cli/call.c \
	src/cli/cli.h \
	src/cli/cmd_attach.c \
	src/cli/cmd_branch.c \
	src/cli/cmd_doctor.c \
	src/cli/cmd_exec.c \
	src/cli/cmd_host.c src/cli/hosts.h \
	src/cli/cmd_init.c \
	src/cli/cmd_pane.c \
	src/cli/cmd_server.c \
	src/cli/cmd_shell.c \
	src/cli/cmd_start.c \
	src/cli/cmd_stop.c \
	src/cli/commands.h \
	src/cli/group_pane.c \
	src/cli/group_setup.c \
	src/cli/help.c \
	src/cli/main.c \
	src/cli/output.c src/cli/output.h \
	src/cli/session.c src/cli/session.h
