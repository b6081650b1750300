libcoppice_a_SOURCES += \
	src/client/verdict.c src/client/verdict.h
