libcoppice_a_SOURCES += \
	src/base/asset.c src/base/asset.h \
	src/base/buf.c src/base/buf.h \
	src/base/error.c src/base/error.h \
	src/base/file.c src/base/file.h \
	src/base/mem.c src/base/mem.h \
	src/base/paths.c src/base/paths.h \
	src/base/strv.c src/base/strv.h \
	src/base/text.c src/base/text.h

EXTRA_DIST += tests/unit/unit.h
