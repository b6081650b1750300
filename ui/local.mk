libcoppice_a_SOURCES += \
	ui/app.c ui/app.h
