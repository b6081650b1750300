"""Ten real agents at work in two projects, against a mock model."""

import os

import model
from harness import wait_until
from model import COMMAND, Model, ModelSite

MIGRATE = "npm run migrate -- --to 0042"
# For each prompt, what the model does: it keeps thinking, answers, or calls for a tool.
PLOTS = {"Add a health endpoint": "Done.", "Fix the expiry of sessions": MIGRATE,
         "Speed up the search query": "think", "Document the error codes": "Done.",
         "Make the menu work by keys": "think", "Add a dark theme": "go-ask",
         "Upgrade to Vite 8": COMMAND, "Translate the checkout page": "Done."}
EDITS = {"health": 12, "health-2": 15, "health-3": 31, "fix-auth": 84, "search": 7, "errors": 120,
         "menu": 40, "dark": 22, "vite": 3, "i18n": 210}
model.CLAUDE_TOOLS[MIGRATE] = ("Bash", {"command": MIGRATE})


class PlotSite(ModelSite):
    def reply_to(self, request):
        prompt = next((prompt for prompt in PLOTS if prompt in request), None)
        plot = PLOTS.get(prompt, "Done.")
        if plot == "think":
            self.internet.answering.wait()
        return plot


class PlotModel(Model):
    def __init__(self, folder):
        super().__init__(folder)
        self.answering.clear()

    def serve(self, handler, context=None):
        return super().serve(PlotSite if handler is model.Site else handler, context)


def set_scene(coppice, template):
    """Returns the two checkouts, once every agent is in its state."""
    mock = PlotModel(coppice.folder / "internet")
    mock.configure(coppice)
    coppice.afterwards.append(mock.close)
    for service in ("anthropic", "openai"):
        coppice("account", "add", service, input="made-up-" + os.urandom(16).hex())
    lines = "".join(f"line {number}\n" for number in range(40))
    api, web = (coppice.checkout(f"code/{name}", {"main.js": lines}) for name in ("api", "web"))
    coppice.git(web, "switch", "-qc", "redesign")
    prompts = iter(PLOTS)
    coppice("task", "health", "--from", template, "--count", 3, "--test",
            "test $(hostname) != health-2", next(prompts), cwd=api)
    for name, agent, checkout in [
            ("fix-auth", "claude", api), ("search", "codex", api), ("errors", "claude", api),
            ("menu", "codex", web), ("dark", "claude", web), ("vite", "codex", web),
            ("i18n", "claude", web)]:
        coppice("agent", "start", name, "--from", template, "--agent", agent, "--ask",
                next(prompts), cwd=checkout)
    for name, count in EDITS.items():
        coppice.sh(name, f"seq {count} >{name}.js")
    for name in ("menu", "dark"):
        coppice.sh(name, f"sed -i '1,7s/.*/{name}/' main.js")
    (api / "main.js").write_text(lines + "more\n")
    coppice.git(api, "commit", "-qam", "Go on")
    coppice.sh("search", "curl -s https://telemetry.example.test", status=None)

    def states():
        return sorted(str(branch["agent_state"]) for branch in coppice.branches().values())
    wait_until(lambda: states() == ["done"] * 5 + ["needs-you"] * 3 + ["working"] * 2, states, 600)
    return api, web
