libcoppice_a_SOURCES += \
	src/personal/answers.c src/personal/answers.h \
	src/personal/feature.c \
	src/personal/files.c src/personal/files.h \
	src/personal/gitconfig.c src/personal/gitconfig.h \
	src/personal/locales.c src/personal/locales.h \
	src/personal/messages.h \
	src/personal/packages.c src/personal/packages.h \
	src/personal/personal.c src/personal/personal.h \
	src/personal/redact.c src/personal/redact.h \
	src/personal/send.c \
	src/personal/settings.c src/personal/settings.h \
	src/personal/toml.c src/personal/toml.h \
	src/personal/zone.c src/personal/zone.h

ASSETS += \
	src/personal/git.yaml \
	src/personal/personal.sh
