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
	src/mcp/transcript.c src/mcp/transcript.h

ASSETS += \
	src/mcp/errand.sh \
	src/mcp/tools.yaml
