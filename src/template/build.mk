libcoppice_a_SOURCES += \
	src/engine/lxc/export.c src/engine/lxc/export.h \
	src/engine/lxc/mounts.c src/engine/lxc/mounts.h \
	src/engine/lxc/share.c src/engine/lxc/share.h \
	src/server/create.c src/server/create.h \
	src/server/op_template.c \
	src/template/base.c src/template/base.h \
	src/template/build.c src/template/build.h \
	src/template/checkout_cache.c src/template/checkout_cache.h \
	src/template/chores.c src/template/chores.h \
	src/template/consent.c src/template/consent.h \
	src/template/debian.c src/template/debian.h \
	src/template/details.c src/template/details.h \
	src/template/download.c src/template/download.h \
	src/template/host_file.c src/template/host_file.h \
	src/template/image.c src/template/image.h \
	src/template/layer.c src/template/layer.h \
	src/template/library.c src/template/library.h \
	src/template/origin.c src/template/origin.h \
	src/template/personal.c src/template/personal.h \
	src/template/plan.c src/template/plan.h \
	src/template/save.c src/template/save.h \
	src/template/secret.c src/template/secret.h \
	src/template/simplestreams.c src/template/simplestreams.h

coppice_SOURCES += \
	src/cli/cmd_build.c \
	src/cli/cmd_run.c \
	src/cli/cmd_templates.c \
	src/cli/cmd_templates_edit.c \
	src/cli/cmd_tools.c \
	src/cli/definitions.c src/cli/definitions.h \
	src/cli/group_template.c

ASSETS += \
	src/template/base.sh \
	src/template/clone.sh \
	src/template/packages.sh \
	src/template/personal.sh \
	src/template/place.sh \
	src/template/skeleton.txt \
	src/template/system.sh

DEFAULT_KEYS += keymaps/default/templates.yaml

check_PROGRAMS += tests/unit/test_builder
