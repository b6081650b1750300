libcoppice_a_SOURCES += \
	src/notify/notify.c src/notify/notify.h \
	src/notify/way.c src/notify/way.h
