libcoppice_a_SOURCES += \
	src/mcp/audit.c src/mcp/audit.h \
	src/mcp/catalog.c src/mcp/catalog.h \
	src/mcp/delegate.c src/mcp/delegate.h \
	src/mcp/errand.c src/mcp/errand.h \
	src/mcp/instance.c src/mcp/instance.h \
	src/mcp/page.c src/mcp/page.h \
	src/mcp/policy.c src/mcp/policy.h \
	src/mcp/presence.c src/mcp/presence.h \
	src/mcp/protocol.c src/mcp/protocol.h \
	src/mcp/transcript.c src/mcp/transcript.h \
	src/server/mcp/errands.c \
	src/server/mcp/instances.c \
	src/server/mcp/results.c \
	src/server/mcp/serve.c \
	src/server/mcp/tools.h \
	src/server/mcp/use.c \
	src/server/op_task.c \
	src/server/task/create.c \
	src/server/task/task.c src/server/task/task.h \
	src/server/task/test.c

coppice_SOURCES += \
	src/cli/cmd_mcp.c \
	src/cli/cmd_task.c \
	src/cli/cmd_task_compare.c \
	src/cli/group_task.c \
	src/cli/mcp_stdio.c src/cli/mcp_stdio.h \
	ui/form.c ui/form.h \
	ui/task/attempts.c \
	ui/task/choose.c \
	ui/task/new.c \
	ui/task/overview.c \
	ui/task/task.h

ASSETS += src/mcp/errand.sh src/mcp/tools.yaml
DEFAULT_KEYS += keymaps/default/tasks.yaml
EXTRA_DIST += tests/fuzz/fuzz_mcp.c tests/fuzz/fuzz_transcript.c
