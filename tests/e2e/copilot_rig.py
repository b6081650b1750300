"""A mock of GitHub's and Copilot's APIs, with the scripted model of model.py behind it."""

import json

from internet import ANSWER, Site
from model import COMMAND, Model, ModelSite

API = "api.individual.githubcopilot.com"
NAMES = [API, "api.githubcopilot.com", "api.business.githubcopilot.com",
         "api.enterprise.githubcopilot.com", "telemetry.individual.githubcopilot.com",
         "uploads.github.com", "raw.githubusercontent.com", "codeload.github.com"]
SHORT_LIVED = "tid=a-short-lived-token"
USER = {"login": "someone", "copilot_plan": "individual", "access_type_sku": "monthly_subscriber",
        "chat_enabled": True, "cli_enabled": True, "is_mcp_enabled": True,
        "endpoints": {"api": f"https://{API}",
                      "telemetry": "https://telemetry.individual.githubcopilot.com"}}
MODEL = {"id": "gpt-5.4", "name": "GPT-5.4", "object": "model", "vendor": "OpenAI",
         "model_picker_enabled": True, "is_chat_default": True, "policy": {"state": "enabled"},
         "supported_endpoints": ["/chat/completions"],
         "capabilities": {"family": "gpt-5.4", "type": "chat", "tokenizer": "o200k_base",
                          "supports": {"streaming": True, "tool_calls": True},
                          "limits": {"max_context_window_tokens": 128000,
                                     "max_prompt_tokens": 120000, "max_output_tokens": 8000}}}


class CopilotSite(ModelSite):
    def answer(self, value):
        """As GitHub does, only for the real token."""
        good = self.headers["Authorization"] == f"Bearer {self.internet.valid}"
        self.reply(json.dumps(value if good else {"message": "Bad credentials"}),
                   200 if good else 401, Content_Type="application/json")

    def page_user(self):
        self.answer(USER)

    def page_token(self):
        self.answer({"token": SHORT_LIVED})

    def page_models(self):
        self.answer({"data": [MODEL], "object": "list"})

    def page_session(self):
        self.answer({"available_models": [MODEL["id"]], "selected_model": MODEL["id"],
                     "session_token": "a-choice-of-models", "expires_at": 4000000000})

    def page_completions(self):
        request = json.loads(self.body)
        talk = json.dumps(request["messages"]).replace('"tool_call_id"', '"tool_result"')
        reply = self.reply_to(talk) if request.get("tools") else ANSWER
        name, arguments = {
            COMMAND: ("bash", {"command": COMMAND, "description": "Touch a file"}),
            "go-edit": ("bash", {"command": "echo more >>README", "description": "Edit"}),
            "go-ask": ("ask_user", {"message": "Which colour?", "requestedSchema": {"properties": {
                "colour": {"type": "string", "enum": ["Red", "Blue"]}}}}),
        }.get(reply, (None, None))
        message = {"role": "assistant", "content": None if name else reply}
        if name:
            message["tool_calls"] = [{"index": 0, "id": f"call_{len(talk)}", "type": "function",
                                      "function": {"name": name,
                                                   "arguments": json.dumps(arguments)}}]
        whole = {"id": "1", "model": MODEL["id"], "created": 1,
                 "usage": {"prompt_tokens": 100, "completion_tokens": 11, "total_tokens": 111},
                 "choices": [{"index": 0, "finish_reason": "tool_calls" if name else "stop",
                              "delta" if request.get("stream") else "message": message}]}
        if request.get("stream"):
            self.reply(f"data: {json.dumps(whole)}\n\ndata: [DONE]\n\n",
                       Content_Type="text/event-stream")
        else:
            self.answer(whole)


class Copilot(Model):
    def __init__(self, folder):
        super().__init__(folder, NAMES)

    def serve(self, handler, context=None):
        return super().serve(CopilotSite if handler is Site else handler, context)
