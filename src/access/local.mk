libcoppice_a_SOURCES += \
	src/access/editor.c src/access/editor.h \
	src/access/listeners.c src/access/listeners.h \
	src/access/passage.c src/access/passage.h \
	src/access/ports.c src/access/ports.h \
	src/access/ssh_config.c src/access/ssh_config.h \
	src/access/ssh_key.c src/access/ssh_key.h \
	src/access/ssh_keys.c src/access/ssh_keys.h \
	src/access/tunnel.c src/access/tunnel.h \
	src/base/tcp.c src/base/tcp.h \
	src/server/op_access.h \
	src/server/op_port.c \
	src/server/op_ssh.c \
	ui/access.h \
	ui/access_contexts.c \
	ui/editors.c \
	ui/ports_view.c

coppice_SOURCES += \
	src/cli/access.h \
	src/cli/cmd_open.c \
	src/cli/cmd_port.c \
	src/cli/cmd_ssh_config.c \
	src/cli/cmd_ssh_proxy.c \
	src/cli/group_access.c

coppice_helper_SOURCES += \
	src/base/tcp.c \
	src/guest/port.c src/guest/port.h \
	src/guest/sockets.c src/guest/sockets.h

ASSETS += src/access/port_tool.sh src/access/sshd.sh
DEFAULT_KEYS += keymaps/default/access.yaml
EXTRA_DIST += tests/fuzz/fuzz_listeners.c
