libcoppice_a_SOURCES += \
	src/term/answer.c \
	src/term/cell.h \
	src/term/cluster.c src/term/cluster.h \
	src/term/emulator.h \
	src/term/glyph.c \
	src/term/grid.c src/term/grid.h \
	src/term/guard.c src/term/guard.h \
	src/term/hyperlink.c src/term/hyperlink.h \
	src/term/modes.c \
	src/term/motion.c src/term/motion.h \
	src/term/osc.c \
	src/term/picture.c src/term/picture.h \
	src/term/reflow.c src/term/reflow.h \
	src/term/row.c src/term/row.h \
	src/term/scrollback.c src/term/scrollback.h \
	src/term/sequence.c \
	src/term/sgr.c \
	src/term/sheet.c src/term/sheet.h \
	src/term/term.c src/term/term.h \
	src/term/update.c src/term/update.h \
	src/term/viewer.c src/term/viewer.h \
	src/term/viewport.c src/term/viewport.h \
	src/term/vt.c

check_PROGRAMS += \
	tests/unit/test_picture \
	tests/unit/test_term_hostile \
	tests/unit/test_term_property \
	tests/unit/test_term_reflow \
	tests/unit/test_term_reports \
	tests/unit/test_term_screen \
	tests/unit/test_viewport

EXTRA_DIST += \
	tests/fuzz/fuzz_picture.c tests/fuzz/fuzz_term.c tests/fuzz/term_checks.h \
	tests/unit/term_rig.h
