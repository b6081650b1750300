libcoppice_a_SOURCES += \
	src/highlight/bat.c src/highlight/bat.h \
	src/highlight/confine.c src/highlight/confine.h
