libcoppice_a_SOURCES += \
	src/devcontainer/compose.c src/devcontainer/compose.h \
	src/devcontainer/devcontainer.c src/devcontainer/devcontainer.h \
	src/devcontainer/initialize.c src/devcontainer/initialize.h
