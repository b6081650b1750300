libcoppice_a_SOURCES += \
	src/base/display.c src/base/display.h \
	src/branch/isolation.c src/branch/isolation.h \
	src/engine/lxc/container.c src/engine/lxc/container.h \
	src/engine/lxc/desktop.c src/engine/lxc/desktop.h \
	src/engine/lxc/ending.c src/engine/lxc/ending.h \
	src/engine/qemu/clock.c src/engine/qemu/clock.h \
	src/engine/qemu/command.c src/engine/qemu/command.h \
	src/engine/qemu/console.c src/engine/qemu/console.h \
	src/engine/qemu/jail.c src/engine/qemu/jail.h \
	src/engine/qemu/kernel.c src/engine/qemu/kernel.h \
	src/engine/qemu/kvm.c src/engine/qemu/kvm.h \
	src/engine/qemu/machine.c src/engine/qemu/machine.h \
	src/engine/qemu/settings.c src/engine/qemu/settings.h \
	src/engine/qemu/vm.c src/engine/qemu/vm.h \
	src/engine/qemu/watch.c src/engine/qemu/watch.h \
	src/guest/interface.c src/guest/modules.c \
	src/link/carrier.c src/link/carrier.h \
	src/link/helper.c src/link/helper.h \
	src/server/op_vm.c \
	ui/posture.c ui/posture.h \
	ui/posture_view.c ui/posture_view.h

coppice_SOURCES += src/cli/cmd_console.c

coppice_helper_SOURCES += \
	src/guest/display.c src/guest/display.h \
	src/guest/interface.c src/guest/interface.h \
	src/guest/modules.c src/guest/modules.h \
	src/guest/serial.c src/guest/serial.h \
	src/guest/vm.c src/guest/vm.h \
	src/link/carrier.c

ASSETS += src/engine/qemu/kernel.sh

check_PROGRAMS += tests/unit/test_vm
EXTRA_DIST += tests/fuzz/fuzz_vm.c
