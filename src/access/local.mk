libcoppice_a_SOURCES += \
	src/access/editor.c src/access/editor.h \
	src/access/listeners.c src/access/listeners.h \
	src/access/passage.c src/access/passage.h \
	src/access/ports.c src/access/ports.h \
	src/access/ssh_config.c src/access/ssh_config.h \
	src/access/ssh_key.c src/access/ssh_key.h \
	src/access/ssh_keys.c src/access/ssh_keys.h \
	src/access/tunnel.c src/access/tunnel.h

ASSETS += \
	src/access/port_tool.sh \
	src/access/sshd.sh
