coppice_SOURCES += \
	src/cli/args.c \
	src/cli/call.c \
	src/cli/cli.h \
	src/cli/cmd_attach.c \
	src/cli/cmd_branch.c \
	src/cli/cmd_build.c \
	src/cli/cmd_destroy.c \
	src/cli/cmd_diff.c \
	src/cli/cmd_doctor.c \
	src/cli/cmd_exec.c \
	src/cli/cmd_fetch.c \
	src/cli/cmd_init.c \
	src/cli/cmd_list.c \
	src/cli/cmd_pane.c \
	src/cli/cmd_server.c \
	src/cli/cmd_shell.c \
	src/cli/cmd_start.c \
	src/cli/cmd_stop.c \
	src/cli/commands.h \
	src/cli/git_remote.c \
	src/cli/help.c \
	src/cli/main.c \
	src/cli/output.c src/cli/output.h \
	src/cli/session.c src/cli/session.h
