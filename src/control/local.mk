libcoppice_a_SOURCES += \
	src/control/control.c src/control/control.h \
	src/control/event_log.c src/control/event_log.h \
	src/control/launch.c src/control/launch.h \
	src/control/messages.h \
	src/control/protocol.c src/control/protocol.h
