libcoppice_a_SOURCES += \
	src/check/feature.c \
	src/check/merge.c src/check/merge.h \
	src/check/messages.h \
	src/check/trial.c src/check/trial.h

ASSETS += \
	src/check/hooks.sh \
	src/check/merge.sh \
	src/check/own_hooks.sh
