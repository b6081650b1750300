# The helper is static and never sanitized: it runs in systems that have none of our libraries.
noinst_PROGRAMS += coppice-helper
BUILT_ASSETS += coppice-helper
coppice_helper_CFLAGS = -std=gnu11 $(WARNINGS) -fstack-protector-strong -ffunction-sections
coppice_helper_LDFLAGS = -static -s -Wl,--gc-sections
coppice_helper_LDADD =
nodist_coppice_helper_SOURCES = helper_assets.c
coppice_helper_SOURCES = \
	src/base/asset.c \
	src/base/base64.c \
	src/base/buf.c \
	src/base/error.c \
	src/base/file.c \
	src/base/mem.c \
	src/base/sock.c \
	src/base/strv.c \
	src/base/tcp.c \
	src/guest/attach.c src/guest/attach.h \
	src/guest/boot.c src/guest/boot.h \
	src/guest/capture.c src/guest/capture.h \
	src/guest/channel.c src/guest/channel.h \
	src/guest/dhcp.c src/guest/dhcp.h \
	src/guest/dhcp_client.c src/guest/dhcp_client.h \
	src/guest/display.c src/guest/display.h \
	src/guest/dns.c src/guest/dns.h \
	src/guest/foreground.c src/guest/foreground.h \
	src/guest/gateway.c src/guest/gateway.h \
	src/guest/identity.c src/guest/identity.h \
	src/guest/interface.c src/guest/interface.h \
	src/guest/main.c \
	src/guest/modules.c src/guest/modules.h \
	src/guest/personal.c src/guest/personal.h \
	src/guest/port.c src/guest/port.h \
	src/guest/preload.c src/guest/preload.h \
	src/guest/procfs.c src/guest/procfs.h \
	src/guest/program.c src/guest/program.h \
	src/guest/provision.c src/guest/provision.h \
	src/guest/replay.c src/guest/replay.h \
	src/guest/serial.c src/guest/serial.h \
	src/guest/serve.c src/guest/serve.h \
	src/guest/sockets.c src/guest/sockets.h \
	src/guest/spawn.c src/guest/spawn.h \
	src/guest/tmux.c src/guest/tmux.h \
	src/guest/trust.c src/guest/trust.h \
	src/guest/user.c src/guest/user.h \
	src/guest/vm.c src/guest/vm.h \
	src/link/carrier.c \
	src/link/frame.c \
	src/link/pump.c \
	src/link/personal_order.c \
	src/preload/move.c \
	src/preload/tree.c

CLEANFILES += helper_assets.c
helper_assets.c: coppice-rename.so scripts/embed
	$(AM_V_GEN)$(srcdir)/scripts/embed $(srcdir) coppice-rename.so >$@.new && mv $@.new $@

# These are for the host too, or for the tests.
libcoppice_a_SOURCES += \
	src/guest/capture.c \
	src/guest/dns.c \
	src/guest/interface.c \
	src/guest/modules.c \
	src/guest/program.c
