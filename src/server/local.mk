libcoppice_a_SOURCES += \
	src/server/client.c src/server/client.h \
	src/server/doctor.c src/server/doctor.h \
	src/server/feature.c src/server/feature.h \
	src/server/host_link.c src/server/host_link.h \
	src/server/layout.c src/server/layout.h \
	src/server/op_host.c \
	src/server/op_pane.c \
	src/server/op_server.c \
	src/server/operations.c src/server/operations.h \
	src/server/panes.c src/server/panes.h \
	src/server/panes_store.c \
	src/server/relay.c src/server/relay.h \
	src/server/server.c src/server/server.h \
	src/server/state.c src/server/state.h
