libcoppice_a_SOURCES += \
	ui/fuzzy.c ui/fuzzy.h \
	ui/layout.c ui/layout.h

check_PROGRAMS += tests/unit/test_fuzzy tests/unit/test_layout
