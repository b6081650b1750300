libcoppice_a_SOURCES += \
	src/task/everything.c src/task/everything.h \
	src/task/attempt.c src/task/attempt.h \
	src/task/create.c \
	src/task/feature.c \
	src/task/messages.h \
	src/task/test.c
