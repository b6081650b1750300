libcoppice_a_SOURCES += \
	src/broker/allowance.c src/broker/allowance.h \
	src/broker/approvals.c src/broker/approvals.h \
	src/broker/budget.c src/broker/budget.h \
	src/broker/denial.c src/broker/denial.h \
	src/broker/egress.c src/broker/egress.h \
	src/broker/feature.c \
	src/broker/gate.c src/broker/gate.h \
	src/broker/guest_setup.c src/broker/guest_setup.h \
	src/broker/launch.c src/broker/launch.h \
	src/broker/login_notice.c src/broker/login_notice.h \
	src/broker/rule_changes.c src/broker/rule_changes.h \
	src/broker/sources.c src/broker/sources.h \
	src/broker/telemetry.c src/broker/telemetry.h \
	src/broker/trial.c src/broker/trial.h \
	src/broker/accounts/account.c src/broker/accounts/account.h \
	src/broker/accounts/assertion.c src/broker/accounts/assertion.h \
	src/broker/accounts/credential.c src/broker/accounts/credential.h \
	src/broker/accounts/login.c src/broker/accounts/login.h \
	src/broker/accounts/login_settings.c src/broker/accounts/login_settings.h \
	src/broker/accounts/oauth.c src/broker/accounts/oauth.h \
	src/broker/accounts/renewal.c src/broker/accounts/renewal.h \
	src/broker/accounts/service.c src/broker/accounts/service.h \
	src/broker/accounts/service_hosts.c src/broker/accounts/service_hosts.h \
	src/broker/accounts/vault.c src/broker/accounts/vault.h \
	src/broker/common/denial_report.c src/broker/common/denial_report.h \
	src/broker/common/journal.c src/broker/common/journal.h \
	src/broker/common/keeper_protocol.c src/broker/common/keeper_protocol.h \
	src/broker/common/messages.h \
	src/broker/common/parked_text.c src/broker/common/parked_text.h \
	src/broker/common/protocol.c src/broker/common/protocol.h \
	src/broker/common/rule.c src/broker/common/rule.h \
	src/broker/common/usage_text.c src/broker/common/usage_text.h \
	src/broker/http/git_push.c src/broker/http/git_push.h \
	src/broker/http/graphql.c src/broker/http/graphql.h \
	src/broker/http/greeting.c src/broker/http/greeting.h \
	src/broker/http/h2.c src/broker/http/h2.h \
	src/broker/http/h2_stream.c src/broker/http/h2_stream.h \
	src/broker/http/h2_text.c src/broker/http/h2_text.h \
	src/broker/http/http.c src/broker/http/http.h \
	src/broker/http/peer.c src/broker/http/peer.h \
	src/broker/http/rate_limits.c src/broker/http/rate_limits.h \
	src/broker/http/scan.c src/broker/http/scan.h \
	src/broker/http/socket_peer.c src/broker/http/socket_peer.h \
	src/broker/http/token_count.c src/broker/http/token_count.h \
	src/broker/keeper/authority.c src/broker/keeper/authority.h \
	src/broker/keeper/connector.c src/broker/keeper/connector.h \
	src/broker/keeper/keeper.c src/broker/keeper/keeper.h \
	src/broker/keeper/keeper_requests.c \
	src/broker/keeper/roots.c src/broker/keeper/roots.h \
	src/broker/policy/ask.c src/broker/policy/ask.h \
	src/broker/policy/policy.c src/broker/policy/policy.h \
	src/broker/policy/preset.c src/broker/policy/preset.h \
	src/broker/policy/settings.c src/broker/policy/settings.h \
	src/broker/policy/withheld.c src/broker/policy/withheld.h \
	src/broker/relay/broker.c src/broker/relay/broker.h \
	src/broker/relay/confine.c src/broker/relay/confine.h \
	src/broker/relay/dial.c src/broker/relay/dial.h \
	src/broker/relay/exchange.c src/broker/relay/exchange.h \
	src/broker/relay/flow.c src/broker/relay/flow.h \
	src/broker/relay/intercept.c src/broker/relay/intercept.h \
	src/broker/relay/keeper_call.c src/broker/relay/keeper_call.h \
	src/broker/relay/meter.c src/broker/relay/meter.h \
	src/broker/relay/parking.c src/broker/relay/parking.h \
	src/broker/relay/refusal.c src/broker/relay/refusal.h \
	src/broker/relay/secrets.c src/broker/relay/secrets.h \
	src/broker/relay/session.c src/broker/relay/session.h \
	src/broker/relay/session_hold.c \
	src/broker/relay/session_response.c \
	src/broker/relay/session_state.h \
	src/broker/relay/tls.c src/broker/relay/tls.h \
	src/broker/relay/upstream.c src/broker/relay/upstream.h

ASSETS += \
	src/broker/accounts/logins.yaml \
	src/broker/policy/presets.yaml \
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
