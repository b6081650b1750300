coppice_SOURCES += \
	src/cli/group_task.c \
	src/server/op_task.c
