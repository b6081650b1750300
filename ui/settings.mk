libcoppice_a_SOURCES += \
	ui/fuzzy.c ui/fuzzy.h \
	ui/keymap.c ui/keymap.h \
	ui/layout.c ui/layout.h \
	ui/theme.c ui/theme.h

ASSETS += \
	themes/dark.yaml \
	themes/high-contrast.yaml \
	themes/light.yaml \
	themes/monochrome.yaml \
	themes/terminal.yaml

check_PROGRAMS += tests/unit/test_fuzzy tests/unit/test_layout tests/unit/test_settings
