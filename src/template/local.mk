libcoppice_a_SOURCES += \
	src/base/nearest.c src/base/nearest.h \
	src/base/yaml.c src/base/yaml.h src/base/yaml_read.c \
	src/base/yaml_text.c src/base/yaml_text.h

check_PROGRAMS += tests/unit/test_yaml
