libcoppice_a_SOURCES += \
	src/broker/account.c src/broker/account.h \
	src/broker/allowance.c src/broker/allowance.h \
	src/broker/approvals.c src/broker/approvals.h \
	src/broker/ask.c src/broker/ask.h \
	src/broker/assertion.c src/broker/assertion.h \
	src/broker/authority.c src/broker/authority.h \
	src/broker/broker.c src/broker/broker.h \
	src/broker/budget.c src/broker/budget.h \
	src/broker/confine.c src/broker/confine.h \
	src/broker/connector.c src/broker/connector.h \
	src/broker/credential.c src/broker/credential.h \
	src/broker/denial.c src/broker/denial.h \
	src/broker/dial.c src/broker/dial.h \
	src/broker/egress.c src/broker/egress.h \
	src/broker/exchange.c src/broker/exchange.h \
	src/broker/feature.c \
	src/broker/flow.c src/broker/flow.h \
	src/broker/gate.c src/broker/gate.h \
	src/broker/git_push.c src/broker/git_push.h \
	src/broker/graphql.c src/broker/graphql.h \
	src/broker/greeting.c src/broker/greeting.h \
	src/broker/guest_setup.c src/broker/guest_setup.h \
	src/broker/h2.c src/broker/h2.h \
	src/broker/h2_stream.c src/broker/h2_stream.h \
	src/broker/h2_text.c src/broker/h2_text.h \
	src/broker/http.c src/broker/http.h \
	src/broker/intercept.c src/broker/intercept.h \
	src/broker/journal.c src/broker/journal.h \
	src/broker/keeper.c src/broker/keeper.h \
	src/broker/keeper_call.c src/broker/keeper_call.h \
	src/broker/keeper_protocol.c src/broker/keeper_protocol.h \
	src/broker/keeper_requests.c \
	src/broker/launch.c src/broker/launch.h \
	src/broker/login.c src/broker/login.h \
	src/broker/login_notice.c src/broker/login_notice.h \
	src/broker/login_settings.c src/broker/login_settings.h \
	src/broker/messages.h \
	src/broker/meter.c src/broker/meter.h \
	src/broker/oauth.c src/broker/oauth.h \
	src/broker/parked_text.c src/broker/parked_text.h \
	src/broker/parking.c src/broker/parking.h \
	src/broker/peer.c src/broker/peer.h \
	src/broker/policy.c src/broker/policy.h \
	src/broker/preset.c src/broker/preset.h \
	src/broker/protocol.c src/broker/protocol.h \
	src/broker/rate_limits.c src/broker/rate_limits.h \
	src/broker/refusal.c src/broker/refusal.h \
	src/broker/renewal.c src/broker/renewal.h \
	src/broker/roots.c src/broker/roots.h \
	src/broker/rule.c src/broker/rule.h \
	src/broker/rule_changes.c src/broker/rule_changes.h \
	src/broker/scan.c src/broker/scan.h \
	src/broker/secrets.c src/broker/secrets.h \
	src/broker/service.c src/broker/service.h \
	src/broker/service_hosts.c src/broker/service_hosts.h \
	src/broker/session.c src/broker/session.h \
	src/broker/session_hold.c src/broker/session_response.c src/broker/session_state.h \
	src/broker/settings.c src/broker/settings.h \
	src/broker/socket_peer.c src/broker/socket_peer.h \
	src/broker/sources.c src/broker/sources.h \
	src/broker/telemetry.c src/broker/telemetry.h \
	src/broker/tls.c src/broker/tls.h \
	src/broker/token_count.c src/broker/token_count.h \
	src/broker/trial.c src/broker/trial.h \
	src/broker/upstream.c src/broker/upstream.h \
	src/broker/usage_text.c src/broker/usage_text.h \
	src/broker/vault.c src/broker/vault.h \
	src/broker/withheld.c src/broker/withheld.h

ASSETS += \
	src/broker/logins.yaml \
	src/broker/presets.yaml \
	src/broker/services/anthropic.yaml \
	src/broker/services/gemini.yaml \
	src/broker/services/github.yaml \
	src/broker/services/openai.yaml \
	src/broker/sources.sh

if LLHTTP_SOURCES
nodist_libcoppice_a_SOURCES += llhttp-parser.c llhttp-api.c llhttp-http.c
CLEANFILES += llhttp-parser.c llhttp-api.c llhttp-http.c
# Included as system headers, whose warnings are not ours to mend.
llhttp-parser.c:
	$(AM_V_GEN)echo '#include <../../llhttp/llhttp.c>' >$@
llhttp-api.c:
	$(AM_V_GEN)echo '#include <../../llhttp/api.c>' >$@
llhttp-http.c:
	$(AM_V_GEN)echo '#include <../../llhttp/http.c>' >$@
endif
