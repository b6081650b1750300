libcoppice_a_SOURCES += \
	src/agent/definition.c src/agent/definition.h \
	src/agent/dropped.c src/agent/dropped.h \
	src/agent/judge.c src/agent/judge.h \
	src/agent/notify.c src/agent/notify.h \
	src/agent/patterns.c src/agent/patterns.h \
	src/agent/roster.c src/agent/roster.h \
	src/agent/state.c src/agent/state.h \
	src/agent/track.c src/agent/track.h \
	src/server/agent_observer.c src/server/agent_observer.h \
	src/server/agents.c src/server/agents.h \
	src/server/op_agent.c \
	src/server/paste.c src/server/paste.h \
	ui/agent_marks.c ui/agent_marks.h \
	ui/mux/attention.c \
	ui/mux/paste.c

coppice_SOURCES += src/cli/cmd_agent.c

ASSETS += agents/claude.yaml agents/codex.yaml agents/gemini.yaml src/server/clipboard.sh

coppice_helper_SOURCES += src/guest/foreground.c src/guest/foreground.h

# Also here, for its test and its fuzzer.
libcoppice_a_SOURCES += src/guest/foreground.c
check_PROGRAMS += tests/unit/test_agent
EXTRA_DIST += tests/fuzz/fuzz_agent.c
