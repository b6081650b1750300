libcoppice_a_SOURCES += \
	src/personal/personal.c src/personal/personal.h

ASSETS += \
	src/personal/personal.sh
