libcoppice_a_SOURCES += \
	src/devcontainer/commands.c \
	src/devcontainer/compose.c src/devcontainer/compose.h \
	src/devcontainer/compose_file.c src/devcontainer/compose_file.h \
	src/devcontainer/devcontainer.c src/devcontainer/devcontainer.h \
	src/devcontainer/initialize.c src/devcontainer/initialize.h \
	src/devcontainer/interpolate.c src/devcontainer/interpolate.h \
	src/devcontainer/jsonc.c src/devcontainer/jsonc.h \
	src/devcontainer/mounts.c \
	src/devcontainer/project.c src/devcontainer/project.h \
	src/devcontainer/reader.h \
	src/devcontainer/runner.h \
	src/devcontainer/variables.c

ASSETS += \
	src/devcontainer/runner.sh \
	src/devcontainer/services.py \
	src/devcontainer/workspace.sh
