libcoppice_a_SOURCES += \
	src/oci/attach.c src/oci/attach.h \
	src/oci/fetch.c src/oci/fetch.h \
	src/oci/name.c src/oci/name.h
