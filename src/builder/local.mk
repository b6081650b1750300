libcoppice_a_SOURCES += \
	src/builder/base.c src/builder/base.h \
	src/builder/build.c src/builder/build.h \
	src/builder/build_machine.c src/builder/build_machine.h \
	src/builder/checkout_cache.c src/builder/checkout_cache.h \
	src/builder/collect.c src/builder/collect.h \
	src/builder/compose.c src/builder/compose.h \
	src/builder/debian.c src/builder/debian.h \
	src/builder/denials.c src/builder/denials.h \
	src/builder/derived.c src/builder/derived.h \
	src/builder/download.c src/builder/download.h \
	src/builder/extra_packages.c src/builder/extra_packages.h \
	src/builder/failed.c src/builder/failed.h \
	src/builder/feature.c \
	src/builder/image_builder.c src/builder/image_builder.h \
	src/builder/layer.c src/builder/layer.h \
	src/builder/mcp_servers.c src/builder/mcp_servers.h \
	src/builder/messages.h \
	src/builder/origin.c src/builder/origin.h \
	src/builder/origin_oci.c src/builder/origin_oci.h \
	src/builder/plan.c src/builder/plan.h \
	src/builder/save.c src/builder/save.h \
	src/builder/simplestreams.c src/builder/simplestreams.h

ASSETS += \
	src/builder/base.sh \
	src/builder/base_image.sh \
	src/builder/clone.sh \
	src/builder/mcp_servers.sh \
	src/builder/image_builder.sh \
	src/builder/image_builder/cli.yaml \
	src/builder/image_builder/features.yaml \
	src/builder/image_builder/images.yaml \
	src/builder/packages.sh \
	src/builder/place.sh \
	src/builder/runner.sh \
	src/builder/services.py \
	src/builder/workspace.sh \
	src/builder/system.sh \
	src/builder/tool.sh
