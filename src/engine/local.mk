libcoppice_a_SOURCES += \
	src/engine/engine.h \
	src/engine/lxc/cgroup.c src/engine/lxc/cgroup.h \
	src/engine/lxc/checks.c \
	src/engine/lxc/idmap.c src/engine/lxc/idmap.h \
	src/engine/lxc/local.c src/engine/lxc/local.h \
	src/engine/lxc/local_call.c \
	src/engine/lxc/monitor.c src/engine/lxc/monitor.h \
	src/engine/lxc/network.c src/engine/lxc/network.h \
	src/engine/lxc/rootfs.c src/engine/lxc/rootfs.h \
	src/engine/lxc/running.c \
	src/engine/lxc/store.c src/engine/lxc/store.h \
	src/engine/lxc/subprocess.c \
	src/engine/lxc/unpack.c src/engine/lxc/unpack.h \
	src/engine/lxc/usage.c

ASSETS += src/engine/lxc/machine.conf src/engine/lxc/machine.seccomp

check_PROGRAMS += tests/unit/test_host_settings
