libcoppice_a_SOURCES += \
	src/client/listing.c src/client/listing.h \
	src/client/project_name.c
