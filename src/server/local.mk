libcoppice_a_SOURCES += \
	src/server/client.c src/server/client.h \
	src/server/doctor.c src/server/doctor.h \
	src/server/emit.c src/server/emit.h \
	src/server/events.c src/server/events.h \
	src/server/feature.c src/server/feature.h \
	src/server/question.c src/server/question.h \
	src/server/recovery.c src/server/recovery.h \
	src/server/request.c src/server/request.h \
	src/server/requests.c \
	src/server/server.c src/server/server.h
