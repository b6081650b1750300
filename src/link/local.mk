libcoppice_a_SOURCES += \
	src/link/personal_categories.h src/link/personal_order.c src/link/personal_order.h \
	src/link/bridge.c src/link/bridge.h \
	src/link/carrier.c src/link/carrier.h \
	src/link/frame.c src/link/frame.h \
	src/link/helper.c src/link/helper.h \
	src/link/link.c src/link/link.h \
	src/link/protocol.h \
	src/link/pump.c src/link/pump.h \
	src/link/run.c src/link/run.h \
	src/link/splice.c src/link/splice.h \
	src/link/terminal.c src/link/terminal.h
