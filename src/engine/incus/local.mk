libcoppice_a_SOURCES += \
	src/engine/change.c src/engine/change.h \
	src/engine/hosts.h \
	src/engine/incus/address.c src/engine/incus/address.h \
	src/engine/incus/api.c src/engine/incus/api.h \
	src/engine/incus/channel.c src/engine/incus/channel.h \
	src/engine/incus/checks.c \
	src/engine/incus/compare.c \
	src/engine/incus/conduit.c \
	src/engine/incus/copies.c \
	src/engine/incus/discover.c \
	src/engine/incus/enrol.c \
	src/engine/incus/facts.c src/engine/incus/facts.h \
	src/engine/incus/identity.c src/engine/incus/identity.h \
	src/engine/incus/images.c \
	src/engine/incus/incus.c src/engine/incus/incus.h \
	src/engine/incus/inventory.c \
	src/engine/incus/known.c \
	src/engine/incus/machines.c \
	src/engine/incus/pack.c src/engine/incus/pack.h \
	src/engine/incus/presence.c \
	src/engine/incus/rest.c src/engine/incus/rest.h \
	src/engine/incus/settings.c src/engine/incus/settings.h \
	src/engine/incus/shape.c src/engine/incus/shape.h \
	src/engine/incus/ssh.h src/engine/incus/ssh_log_in.c src/engine/incus/ssh_meet.c \
	src/engine/incus/ssh_config.c src/engine/incus/ssh_config.h \
	src/engine/incus/survey.c src/engine/incus/survey.h \
	src/engine/incus/sweep.c \
	src/engine/incus/tunnel.c src/engine/incus/tunnel.h \
	src/engine/incus/tunnel_ssh.c src/engine/incus/tunnel_tls.c \
	src/engine/incus/upgrade.c src/engine/incus/upgrade.h \
	src/engine/incus/websocket.c src/engine/incus/websocket.h \
	src/engine/incus/work.c src/engine/incus/work.h

check_PROGRAMS += tests/unit/test_incus
EXTRA_DIST += tests/fuzz/fuzz_incus.c
