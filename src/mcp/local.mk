libcoppice_a_SOURCES += \
	src/mcp/audit.c src/mcp/audit.h \
	src/mcp/catalog.c src/mcp/catalog.h \
	src/mcp/feature.c \
	src/mcp/instance.c src/mcp/instance.h \
	src/mcp/messages.h \
	src/mcp/page.c src/mcp/page.h \
	src/mcp/policy.c src/mcp/policy.h \
	src/mcp/protocol.c src/mcp/protocol.h \
	src/mcp/session_lock.c src/mcp/session_lock.h \
	src/mcp/task.c src/mcp/task.h \
	src/mcp/tool_call.c src/mcp/tool_call.h \
	src/mcp/tools_instances.c \
	src/mcp/tools_results.c \
	src/mcp/tools_tasks.c \
	src/mcp/transcript.c src/mcp/transcript.h

ASSETS += \
	src/mcp/task.sh \
	src/mcp/tools.yaml
