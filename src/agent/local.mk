libcoppice_a_SOURCES += \
	src/agent/announce.c src/agent/announce.h \
	src/agent/on_top.c src/agent/on_top.h \
	src/agent/choice.c src/agent/choice.h \
	src/agent/definition.c src/agent/definition.h \
	src/agent/delegate.c src/agent/delegate.h \
	src/agent/words.c src/agent/words.h \
	src/agent/conversation.c src/agent/conversation.h \
	src/agent/resume.c src/agent/resume.h \
	src/agent/account.c src/agent/account.h \
	src/agent/feature.c \
	src/agent/judge.c src/agent/judge.h \
	src/agent/messages.h \
	src/agent/observer.c src/agent/observer.h \
	src/agent/patterns.c src/agent/patterns.h \
	src/agent/region.c src/agent/region.h \
	src/agent/revive.c src/agent/revive.h \
	src/agent/roster.c src/agent/roster.h \
	src/agent/start.c src/agent/start.h \
	src/agent/state.c src/agent/state.h \
	src/agent/tell.c src/agent/tell.h \
	src/agent/topic.c src/agent/topic.h \
	src/agent/track.c src/agent/track.h \
	src/agent/turn.c src/agent/turn.h \
	src/agent/watch.c src/agent/watch.h

ASSETS += \
	src/agent/conversation.sh \
	agents/claude.yaml \
	agents/codex.yaml \
	agents/copilot.yaml \
	agents/gemini.yaml \
	agents/opencode.yaml \
	agents/pi.yaml
