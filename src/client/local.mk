libcoppice_a_SOURCES += \
	src/client/listing.c src/client/listing.h \
	src/client/outcome.c src/client/outcome.h \
	src/client/project_name.c
