libcoppice_a_SOURCES += \
	src/term/encode.c src/term/encode.h \
	src/term/input.c src/term/input.h \
	src/term/key.c src/term/key.h \
	src/term/keyseq.c src/term/keyseq.h

check_PROGRAMS += tests/unit/test_encode tests/unit/test_input tests/unit/test_key

EXTRA_DIST += tests/fuzz/fuzz_input.c
