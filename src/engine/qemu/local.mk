libcoppice_a_SOURCES += \
	src/base/display.c src/base/display.h \
	src/branch/isolation.c src/branch/isolation.h \
	src/server/op_vm.c

coppice_SOURCES += src/cli/cmd_console.c
