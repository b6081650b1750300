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
	src/engine/incus/connection.c \
	src/engine/incus/copies.c \
	src/engine/incus/discover.c \
	src/engine/incus/enrol.c \
	src/engine/incus/exec_link.c \
	src/engine/incus/facts.c src/engine/incus/facts.h \
	src/engine/incus/identity.c src/engine/incus/identity.h \
	src/engine/incus/images.c \
	src/engine/incus/incus.c src/engine/incus/incus.h \
	src/engine/incus/instance_op.c src/engine/incus/instance_op.h \
	src/engine/incus/inventory.c \
	src/engine/incus/known.c \
	src/engine/incus/machines.c \
	src/engine/incus/pack.c src/engine/incus/pack.h \
	src/engine/incus/rest.c src/engine/incus/rest.h \
	src/engine/incus/settings.c src/engine/incus/settings.h \
	src/engine/incus/sftp_walk.c src/engine/incus/sftp_walk.h \
	src/engine/incus/shape.c src/engine/incus/shape.h \
	src/engine/incus/ssh.h \
	src/engine/incus/ssh_config.c src/engine/incus/ssh_config.h \
	src/engine/incus/ssh_host_key.c \
	src/engine/incus/ssh_log_in.c \
	src/engine/incus/snapshots.c \
	src/engine/incus/sweep.c \
	src/engine/incus/tunnel.c src/engine/incus/tunnel.h \
	src/engine/incus/tunnel_ssh.c \
	src/engine/incus/tunnel_tls.c \
	src/engine/incus/upgrade.c src/engine/incus/upgrade.h \
	src/engine/incus/websocket.c src/engine/incus/websocket.h \
	src/engine/local/checks.c \
	src/engine/local/common/apparmor.c src/engine/local/common/apparmor.h \
	src/engine/local/common/cgroup.c src/engine/local/common/cgroup.h \
	src/engine/local/common/ending.c src/engine/local/common/ending.h \
	src/engine/local/common/cores.c src/engine/local/common/cores.h \
	src/engine/local/common/export.c src/engine/local/common/export.h \
	src/engine/local/common/fuse.c src/engine/local/common/fuse.h \
	src/engine/local/common/idmap.c src/engine/local/common/idmap.h \
	src/engine/local/common/kvm.c src/engine/local/common/kvm.h \
	src/engine/local/common/mounts.c src/engine/local/common/mounts.h \
	src/engine/local/common/network.c src/engine/local/common/network.h \
	src/engine/local/common/rootfs.c src/engine/local/common/rootfs.h \
	src/engine/local/common/share.c src/engine/local/common/share.h \
	src/engine/local/common/store.c src/engine/local/common/store.h \
	src/engine/local/compare.c src/engine/local/compare.h \
	src/engine/local/container/container.c src/engine/local/container/container.h \
	src/engine/local/container/desktop.c src/engine/local/container/desktop.h \
	src/engine/local/container/figures.c src/engine/local/container/figures.h \
	src/engine/local/container/view.c src/engine/local/container/view.h \
	src/engine/local/copies.c \
	src/engine/local/layers/capture.c src/engine/local/layers/capture.h \
	src/engine/local/layers/clone.c src/engine/local/layers/clone.h \
	src/engine/local/layers/graph.c src/engine/local/layers/graph.h \
	src/engine/local/layers/index.c src/engine/local/layers/index.h \
	src/engine/local/layers/layer.c src/engine/local/layers/layer.h \
	src/engine/local/layers/merge.c src/engine/local/layers/merge.h \
	src/engine/local/layers/node.c src/engine/local/layers/node.h \
	src/engine/local/layers/overlay.c src/engine/local/layers/overlay.h \
	src/engine/local/layers/scan.c src/engine/local/layers/scan.h \
	src/engine/local/layers/size.c src/engine/local/layers/size.h \
	src/engine/local/layers/stack.c src/engine/local/layers/stack.h \
	src/engine/local/layers/tidy.c src/engine/local/layers/tidy.h \
	src/engine/local/local.c src/engine/local/local.h \
	src/engine/local/local_call.c \
	src/engine/local/monitor.c src/engine/local/monitor.h \
	src/engine/local/placement.c \
	src/engine/local/rename.c \
	src/engine/local/replace.c \
	src/engine/local/running.c \
	src/engine/local/subprocess.c \
	src/engine/local/unpack.c src/engine/local/unpack.h \
	src/engine/local/usage.c \
	src/engine/local/virtual_machines.c src/engine/local/virtual_machines.h \
	src/engine/local/vm/clock.c src/engine/local/vm/clock.h \
	src/engine/local/vm/command.c src/engine/local/vm/command.h \
	src/engine/local/vm/console.c src/engine/local/vm/console.h \
	src/engine/local/vm/inodes.c src/engine/local/vm/inodes.h \
	src/engine/local/vm/jail.c src/engine/local/vm/jail.h \
	src/engine/local/vm/kernel.c src/engine/local/vm/kernel.h \
	src/engine/local/vm/machine.c src/engine/local/vm/machine.h \
	src/engine/local/vm/settings.c src/engine/local/vm/settings.h \
	src/engine/local/vm/watch.c src/engine/local/vm/watch.h \
	src/engine/messages.h

ASSETS += \
	src/engine/local/container/machine.conf \
	src/engine/local/container/machine.seccomp \
	src/engine/local/vm/kernel.sh
