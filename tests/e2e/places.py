"""The engine conformance suite: the tests of other files that must pass wherever a branch runs."""

import pytest

import vm_rig
from harness import Coppice
from incus_rig import made_by

# For each file, the tests that are about the embedded engine's containers alone.
SUITE = {
    "test_exec": [],
    "test_lifecycle": [],
    "test_restore": ["_locally"],
    "test_timeline": ["_locally", "the_dashboard"],
    "test_panes": ["a_damaged_layout"],
    "test_agents": ["without_rules", "overridden", "the_dashboard", "the_desktop", "the_offer"],
    "test_paste": ["a_dropped_file", "the_clipboards"],
    "test_review": [],
    "test_accept": ["each_way_keeps", "chosen_commits", "a_conflict", "a_flagged_change"],
    "test_check": ["by_hand", "hook", "guards", "one_key", "real_pre_commit", "cut_short"],
    "test_checkout": ["tags", "partial", "dirty", "ref_", "a_destroy", "included", "people",
                      "a_copy", "a_moved"],
    "test_network": ["apt_installs", "nested_containers"],
    "test_credentials": ["a_secret_is_not_shown", "real_agents"],
    "test_ask": ["large_streamed", "templates_and", "the_dashboard"],
    "test_http2": ["without_http2", "stalled_stream", "grpcs_own"],
    "test_wrapped_agents": ["real"],
    "test_host_files": ["an_inbox_is_live", "a_mount_shows_no_socket"],
    "test_engine": ["no_guest_id", "an_open_branch", "the_open_network", "oom_killer",
                    "destroy_leaves_no", "a_lost_folder", "a_record_from_a_newer"],
}
# These look at a container's processes from the host. test_vm.py has the limits' equivalents.
NOT_IN_A_VM = ["a_stopped_branch_that_was_being_read", "_limit_bites"]
# These run there every time, and the rest with the full tests.
QUICK = {
    "socket": ["exec_keeps_the_streams", "rollback_restores", "a_paused_branch_can_be_read",
               "a_stopped_branch_is_read", "each_branch_has_its_own_changes",
               "comes_back_whole", "a_rewind_takes_back"],
    "https": ["a_branch_of_a_running_branch", "system_diff", "the_secret_reaches_the_service",
              "a_pane_keeps_its_output", "a_program_redraws"],
    "ssh": ["exec_carries_far_more", "diff_and_fetch_take_all", "a_pane_outlives_the_server",
            "guest_root_cannot_pass"],
    "qemu": [],
}


def places_for(module, test):
    """The parameters for the fixture `place`; none for a test outside the suite."""
    if module not in SUITE or any(part in test for part in SUITE[module]):
        return []
    return ["local"] + [
        pytest.param(place, marks=[
            *([] if place == "qemu" else [pytest.mark.needs_root]), pytest.mark.elsewhere,
            *([] if any(part in test for part in quick) else [pytest.mark.full])])
        for place, quick in QUICK.items()
        if place != "qemu" or not any(part in test for part in NOT_IN_A_VM)]


class Placed(Coppice):
    """A home whose branches and builds are all in one place."""

    place = "local"
    incus = None  # where that is one

    def stored(self, kind):
        """The ids of the "machines" or "images" that its engine has."""
        if not self.incus:
            return {path.name for path in (self.data / "local" / kind).iterdir()}
        return {key.removeprefix("image-") for key in made_by(self, self.incus)
                if key.startswith("image-") == (kind == "images")}

    def arguments(self, args):
        if self.place == "qemu" and args[:1] == ("branch",):
            vm_rig.configure(self)
            return (*args, "--vm")
        if self.incus and args[:1] in (("branch",), ("build",)):
            return (*args, "--host", "far")
        return args
