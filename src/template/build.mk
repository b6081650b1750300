libcoppice_a_SOURCES += \
	src/server/create.c src/server/create.h \
	src/server/op_template.c \
	src/template/base.c src/template/base.h \
	src/template/build.c src/template/build.h \
	src/template/debian.c src/template/debian.h \
	src/template/image.c src/template/image.h \
	src/template/library.c src/template/library.h

coppice_SOURCES += \
	src/cli/cmd_build.c \
	src/cli/group_template.c

ASSETS += src/template/base.sh
