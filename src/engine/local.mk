libcoppice_a_SOURCES += \
	src/engine/change.c src/engine/change.h \
	src/engine/engine.h \
	src/engine/exposure.c src/engine/exposure.h \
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
	src/engine/incus/ssh.h \
	src/engine/incus/ssh_config.c src/engine/incus/ssh_config.h \
	src/engine/incus/ssh_log_in.c \
	src/engine/incus/ssh_meet.c \
	src/engine/incus/survey.c src/engine/incus/survey.h \
	src/engine/incus/sweep.c \
	src/engine/incus/tunnel.c src/engine/incus/tunnel.h \
	src/engine/incus/tunnel_ssh.c \
	src/engine/incus/tunnel_tls.c \
	src/engine/incus/upgrade.c src/engine/incus/upgrade.h \
	src/engine/incus/websocket.c src/engine/incus/websocket.h \
	src/engine/incus/work.c src/engine/incus/work.h \
	src/engine/lxc/apparmor.c src/engine/lxc/apparmor.h \
	src/engine/lxc/cgroup.c src/engine/lxc/cgroup.h \
	src/engine/lxc/checks.c \
	src/engine/lxc/compare.c src/engine/lxc/compare.h \
	src/engine/lxc/container.c src/engine/lxc/container.h \
	src/engine/lxc/desktop.c src/engine/lxc/desktop.h \
	src/engine/lxc/ending.c src/engine/lxc/ending.h \
	src/engine/lxc/export.c src/engine/lxc/export.h \
	src/engine/lxc/idmap.c src/engine/lxc/idmap.h \
	src/engine/lxc/local.c src/engine/lxc/local.h \
	src/engine/lxc/local_call.c \
	src/engine/lxc/monitor.c src/engine/lxc/monitor.h \
	src/engine/lxc/mounts.c src/engine/lxc/mounts.h \
	src/engine/lxc/network.c src/engine/lxc/network.h \
	src/engine/lxc/rename.c \
	src/engine/lxc/replace.c \
	src/engine/lxc/rootfs.c src/engine/lxc/rootfs.h \
	src/engine/lxc/running.c \
	src/engine/lxc/share.c src/engine/lxc/share.h \
	src/engine/lxc/store.c src/engine/lxc/store.h \
	src/engine/lxc/subprocess.c \
	src/engine/lxc/unpack.c src/engine/lxc/unpack.h \
	src/engine/lxc/usage.c \
	src/engine/qemu/clock.c src/engine/qemu/clock.h \
	src/engine/qemu/command.c src/engine/qemu/command.h \
	src/engine/qemu/console.c src/engine/qemu/console.h \
	src/engine/qemu/inodes.c src/engine/qemu/inodes.h \
	src/engine/qemu/jail.c src/engine/qemu/jail.h \
	src/engine/qemu/kernel.c src/engine/qemu/kernel.h \
	src/engine/qemu/kvm.c src/engine/qemu/kvm.h \
	src/engine/qemu/machine.c src/engine/qemu/machine.h \
	src/engine/qemu/settings.c src/engine/qemu/settings.h \
	src/engine/qemu/vm.c src/engine/qemu/vm.h \
	src/engine/qemu/watch.c src/engine/qemu/watch.h

ASSETS += \
	src/engine/lxc/machine.conf \
	src/engine/lxc/machine.seccomp \
	src/engine/qemu/kernel.sh
