libcoppice_a_SOURCES += \
	src/agent/definition.c src/agent/definition.h \
	src/agent/dropped.c src/agent/dropped.h \
	src/agent/judge.c src/agent/judge.h \
	src/agent/notify.c src/agent/notify.h \
	src/agent/patterns.c src/agent/patterns.h \
	src/agent/roster.c src/agent/roster.h \
	src/agent/state.c src/agent/state.h \
	src/agent/track.c src/agent/track.h

ASSETS += \
	agents/claude.yaml \
	agents/codex.yaml \
	agents/gemini.yaml
