libcoppice_a_SOURCES += \
	src/pr/feature.c \
	src/pr/forge.c src/pr/forge.h \
	src/pr/github.c \
	src/pr/gitlab.c \
	src/pr/messages.h \
	src/pr/open.c src/pr/open.h \
	src/pr/status.c src/pr/status.h

ASSETS += \
	src/pr/describe.sh \
	src/pr/target.sh \
	src/pr/transfer.sh
