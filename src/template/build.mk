libcoppice_a_SOURCES += \
	src/template/base.c src/template/base.h \
	src/template/build.c src/template/build.h \
	src/template/debian.c src/template/debian.h \
	src/template/image.c src/template/image.h \
	src/template/library.c src/template/library.h

ASSETS += src/template/base.sh
