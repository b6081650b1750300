libcoppice_a_SOURCES += \
	src/access/cp.c src/access/cp.h \
	src/access/cp_receive.c src/access/cp_receive.h \
	src/access/editor.c src/access/editor.h \
	src/access/exec.c src/access/exec.h \
	src/access/feature.c \
	src/access/listeners.c src/access/listeners.h \
	src/access/messages.h \
	src/access/port_feature.c \
	src/access/port_mapping.c src/access/port_mapping.h \
	src/access/ports.c src/access/ports.h \
	src/access/processes.c src/access/processes.h \
	src/access/ssh_config.c src/access/ssh_config.h \
	src/access/ssh_key.c src/access/ssh_key.h \
	src/access/ssh_keys.c src/access/ssh_keys.h \
	src/access/tunnel.c src/access/tunnel.h

ASSETS += \
	src/access/cp.sh \
	src/access/port_tool.sh \
	src/access/processes.sh \
	src/access/sshd.sh
