libcoppice_a_SOURCES += \
	src/timeline/entry.c src/timeline/entry.h \
	src/timeline/feature.c \
	src/timeline/fork.c src/timeline/fork.h \
	src/timeline/messages.h \
	src/timeline/rewind.c src/timeline/rewind.h \
	src/timeline/system.c src/timeline/system.h \
	src/timeline/thin.c src/timeline/thin.h \
	src/timeline/timeline.c src/timeline/timeline.h
