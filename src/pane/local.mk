libcoppice_a_SOURCES += \
	src/pane/dropped.c src/pane/dropped.h \
	src/pane/feature.c \
	src/pane/history.c src/pane/history.h \
	src/pane/host_link.c src/pane/host_link.h \
	src/pane/messages.h \
	src/pane/panes.c src/pane/panes.h \
	src/pane/paste.c src/pane/paste.h \
	src/pane/process.c \
	src/pane/store.c \
	src/pane/trial.c src/pane/trial.h

ASSETS += \
	src/pane/clipboard.sh
