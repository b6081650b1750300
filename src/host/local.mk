libcoppice_a_SOURCES += \
	src/host/feature.c
