libcoppice_a_SOURCES += \
	src/term/answer.c \
	src/term/cell.h \
	src/term/cluster.c src/term/cluster.h \
	src/term/emulator.h \
	src/term/encode.c src/term/encode.h \
	src/term/glyph.c \
	src/term/grid.c src/term/grid.h \
	src/term/guard.c src/term/guard.h \
	src/term/history_file.c src/term/history_file.h \
	src/term/hyperlink.c src/term/hyperlink.h \
	src/term/input.c src/term/input.h \
	src/term/key.c src/term/key.h \
	src/term/keyseq.c src/term/keyseq.h \
	src/term/leftover.c src/term/leftover.h \
	src/term/modes.c \
	src/term/motion.c src/term/motion.h \
	src/term/osc.c \
	src/term/pace.h \
	src/term/palette.c src/term/palette.h \
	src/term/pane.c src/term/pane.h \
	src/term/pane_client.c src/term/pane_client.h \
	src/term/pane_confine.c src/term/pane_confine.h \
	src/term/pane_protocol.h \
	src/term/pane_pty.c src/term/pane_pty.h \
	src/term/picture.c src/term/picture.h \
	src/term/reflow.c src/term/reflow.h \
	src/term/row.c src/term/row.h \
	src/term/script.c src/term/script.h \
	src/term/scrollback.c src/term/scrollback.h \
	src/term/sequence.c \
	src/term/sgr.c \
	src/term/sheet.c src/term/sheet.h \
	src/term/term.c src/term/term.h \
	src/term/update.c src/term/update.h \
	src/term/viewer.c src/term/viewer.h \
	src/term/viewport.c src/term/viewport.h \
	src/term/vt.c
