libcoppice_a_SOURCES += \
	src/setup/feature.c src/setup/messages.h \
	src/setup/draft.c src/setup/draft.h \
	src/setup/layer.c src/setup/layer.h \
	src/setup/offer.c src/setup/offer.h \
	src/setup/proposal.c src/setup/proposal.h \
	src/setup/rules.c src/setup/rules.h \
	src/setup/startup.c src/setup/startup.h \
	src/setup/survey.c src/setup/survey.h

ASSETS += \
	src/setup/rules.yaml \
	src/setup/setup.sh \
	src/setup/start.sh
