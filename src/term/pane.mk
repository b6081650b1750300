libcoppice_a_SOURCES += \
	src/term/pane.c src/term/pane.h \
	src/term/pane_client.c src/term/pane_client.h \
	src/term/pane_confine.c src/term/pane_confine.h \
	src/term/pane_protocol.h \
	src/term/pane_pty.c src/term/pane_pty.h

check_PROGRAMS += tests/unit/test_confinement
