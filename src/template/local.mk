libcoppice_a_SOURCES += \
	src/template/image_attach.c src/template/image_attach.h \
	src/template/project_record.c src/template/project_record.h \
	src/template/agent_file.c src/template/agent_file.h \
	src/template/approval.c src/template/approval.h \
	src/template/catalog.c src/template/catalog.h \
	src/template/compose_file.c src/template/compose_file.h \
	src/template/consent.c src/template/consent.h \
	src/template/debian_release.c src/template/debian_release.h \
	src/template/definition.c src/template/definition.h \
	src/template/details.c src/template/details.h \
	src/template/details_server.c \
	src/template/devcontainer.c src/template/devcontainer.h \
	src/template/devcontainer_commands.c \
	src/template/devcontainer_mounts.c \
	src/template/devcontainer_reader.h \
	src/template/devcontainer_variables.c \
	src/template/diagnostic.c src/template/diagnostic.h \
	src/template/env.c src/template/env.h \
	src/template/format.h \
	src/template/format_mcp.c \
	src/template/format_project.c \
	src/template/definition_shared.h src/template/definition_tool.h \
	src/template/format_proxy.c \
	src/template/format_shared.c \
	src/template/format_template.c \
	src/template/format_tool.c \
	src/template/host_file.c src/template/host_file.h \
	src/template/image.c src/template/image.h \
	src/template/image_inputs.c src/template/image_inputs.h \
	src/template/install.c src/template/install.h \
	src/template/interpolate.c src/template/interpolate.h \
	src/template/jsonc.c src/template/jsonc.h \
	src/template/json_merge.c src/template/json_merge.h \
	src/template/library.c src/template/library.h \
	src/template/library_server.c \
	src/template/memory_need.c src/template/memory_need.h \
	src/template/messages.h \
	src/template/parameter.c src/template/parameter.h \
	src/template/pattern.c src/template/pattern.h \
	src/template/port_spec.c src/template/port_spec.h \
	src/template/project.c src/template/project.h \
	src/template/project_programs.h \
	src/template/recipe.c src/template/recipe.h \
	src/template/resolve.c src/template/resolve.h \
	src/template/schema.c src/template/schema.h \
	src/template/secret.c src/template/secret.h \
	src/template/substitute.c src/template/substitute.h \
	src/template/substitute_script.c \
	src/template/support.c src/template/support.h \
	src/template/tidy.c src/template/tidy.h \
	src/template/tool_action.c src/template/tool_action.h

ASSETS += \
	templates/agent.yaml \
	templates/dev.yaml \
	templates/gemini.yaml \
	templates/java.yaml \
	templates/minimal.yaml \
	templates/tools/docker.yaml \
	templates/tools/gh.yaml \
	templates/tools/go.yaml \
	templates/tools/gradle.yaml \
	templates/tools/java.yaml \
	templates/tools/maven-3.yaml \
	templates/tools/node.yaml \
	templates/tools/perf.yaml \
	templates/tools/pipenv.yaml \
	templates/tools/pnpm.yaml \
	templates/tools/podman.yaml \
	templates/tools/poetry.yaml \
	templates/tools/python.yaml \
	templates/tools/rust.yaml \
	templates/tools/sshd.yaml \
	templates/tools/tmux.yaml \
	templates/tools/user-services.yaml \
	templates/tools/uv.yaml \
	templates/tools/yarn.yaml \
	src/template/skeleton.txt
