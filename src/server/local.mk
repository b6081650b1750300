libcoppice_a_SOURCES += \
	src/server/agent_choice.c src/server/agent_choice.h \
	src/server/agent_observer.c src/server/agent_observer.h \
	src/server/agent_start.c src/server/agent_start.h \
	src/server/agents.c src/server/agents.h \
	src/server/branch_trial.c src/server/branch_trial.h \
	src/server/checkpoint.c src/server/checkpoint.h \
	src/server/clean.c src/server/clean.h \
	src/server/client.c src/server/client.h \
	src/server/create.c src/server/create.h \
	src/server/destroy.c src/server/destroy.h \
	src/server/discard.c src/server/discard.h \
	src/server/disk.c src/server/disk.h \
	src/server/doctor.c src/server/doctor.h \
	src/server/feature.c src/server/feature.h \
	src/server/host_link.c src/server/host_link.h \
	src/server/layout.c src/server/layout.h \
	src/server/mcp/errands.c \
	src/server/mcp/instances.c \
	src/server/mcp/results.c \
	src/server/mcp/serve.c \
	src/server/mcp/tools.h \
	src/server/mcp/use.c \
	src/server/offshoot.c src/server/offshoot.h \
	src/server/op_agent.c \
	src/server/op_branch.c \
	src/server/op_host.c \
	src/server/op_network.c \
	src/server/op_pane.c \
	src/server/op_port.c \
	src/server/op_review.c \
	src/server/op_server.c \
	src/server/op_ssh.c \
	src/server/op_task.c \
	src/server/op_template.c \
	src/server/operations.c src/server/operations.h \
	src/server/pane_process.c \
	src/server/pane_trial.c src/server/pane_trial.h \
	src/server/panes.c src/server/panes.h \
	src/server/panes_store.c \
	src/server/paste.c src/server/paste.h \
	src/server/pause.c src/server/pause.h \
	src/server/purge.c src/server/purge.h \
	src/server/recovery.c src/server/recovery.h \
	src/server/relay.c src/server/relay.h \
	src/server/rename.c src/server/rename.h \
	src/server/restore.c src/server/restore.h \
	src/server/rollback.c src/server/rollback.h \
	src/server/server.c src/server/server.h \
	src/server/spare.c src/server/spare.h \
	src/server/state.c src/server/state.h \
	src/server/task/create.c \
	src/server/task/task.c src/server/task/task.h \
	src/server/task/test.c \
	src/server/tell.c src/server/tell.h

ASSETS += src/server/clipboard.sh
