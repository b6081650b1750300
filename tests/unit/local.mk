check_PROGRAMS = \
	tests/unit/test_agent \
	tests/unit/test_ask \
	tests/unit/test_builder \
	tests/unit/test_codec \
	tests/unit/test_confinement \
	tests/unit/test_definition \
	tests/unit/test_devcontainer \
	tests/unit/test_encode \
	tests/unit/test_event_log \
	tests/unit/test_fuzzy \
	tests/unit/test_history_file \
	tests/unit/test_host_settings \
	tests/unit/test_hostile_guest \
	tests/unit/test_incus \
	tests/unit/test_input \
	tests/unit/test_job \
	tests/unit/test_keeper \
	tests/unit/test_key \
	tests/unit/test_layers \
	tests/unit/test_layout \
	tests/unit/test_leftover \
	tests/unit/test_loop \
	tests/unit/test_oci \
	tests/unit/test_painter \
	tests/unit/test_personal \
	tests/unit/test_picture \
	tests/unit/test_policy \
	tests/unit/test_recipe \
	tests/unit/test_retention \
	tests/unit/test_review \
	tests/unit/test_review_reading \
	tests/unit/test_settings \
	tests/unit/test_substitute \
	tests/unit/test_tabs \
	tests/unit/test_term_hostile \
	tests/unit/test_term_property \
	tests/unit/test_term_reflow \
	tests/unit/test_term_reports \
	tests/unit/test_term_screen \
	tests/unit/test_text \
	tests/unit/test_tool_keys \
	tests/unit/test_traffic \
	tests/unit/test_viewport \
	tests/unit/test_vm \
	tests/unit/test_yaml

EXTRA_DIST += \
	tests/unit/definitions.h \
	tests/unit/term_rig.h \
	tests/unit/unit.h
