libcoppice_a_SOURCES += \
	src/broker/egress.c src/broker/egress.h \
	src/server/op_network.c

coppice_SOURCES += \
	src/cli/group_network.c
