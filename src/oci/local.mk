libcoppice_a_SOURCES += \
	src/oci/context.c src/oci/context.h \
	src/oci/dockerfile.c src/oci/dockerfile.h \
	src/oci/fetch.c src/oci/fetch.h \
	src/oci/flatten.c src/oci/flatten.h \
	src/oci/ignore.c src/oci/ignore.h \
	src/oci/name.c src/oci/name.h \
	src/oci/settings.c src/oci/settings.h \
	src/oci/source.c src/oci/source.h \
	src/oci/subprocess.c src/oci/subprocess.h \
	src/oci/tree.c src/oci/tree.h
