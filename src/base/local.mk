libcoppice_a_SOURCES += \
	src/base/asset.c src/base/asset.h \
	src/base/base64.c src/base/base64.h \
	src/base/buf.c src/base/buf.h \
	src/base/certificate.c src/base/certificate.h \
	src/base/codec.c src/base/codec.h \
	src/base/config.c src/base/config.h \
	src/base/digest.c src/base/digest.h \
	src/base/display.c src/base/display.h \
	src/base/environment.c src/base/environment.h \
	src/base/error.c src/base/error.h \
	src/base/file.c src/base/file.h \
	src/base/finding.c src/base/finding.h \
	src/base/job.c src/base/job.h \
	src/base/job_sleep.c src/base/job_sleep.h \
	src/base/job_spawn.c \
	src/base/job_thread.c \
	src/base/layers.c src/base/layers.h \
	src/base/log.c src/base/log.h \
	src/base/loop.c src/base/loop.h \
	src/base/mem.c src/base/mem.h \
	src/base/name.c src/base/name.h \
	src/base/nearest.c src/base/nearest.h \
	src/base/paths.c src/base/paths.h \
	src/base/pid_files.c src/base/pid_files.h \
	src/base/proc.c src/base/proc.h \
	src/base/programs.c src/base/programs.h \
	src/base/record.c src/base/record.h \
	src/base/saver.c src/base/saver.h \
	src/base/sock.c src/base/sock.h \
	src/base/strv.c src/base/strv.h \
	src/base/syscall_filter.c src/base/syscall_filter.h \
	src/base/tcp.c src/base/tcp.h \
	src/base/text.c src/base/text.h \
	src/base/user_env.c src/base/user_env.h \
	src/base/wire.c src/base/wire.h \
	src/base/yaml.c src/base/yaml.h \
	src/base/yaml_read.c \
	src/base/yaml_text.c src/base/yaml_text.h
