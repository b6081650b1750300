"""A scripted model behind the mock internet, in Anthropic's, OpenAI's and Gemini's APIs."""

import json
import re
import secrets
import threading

from internet import ANSWER, Internet, Site, events

COMMAND = "touch /var/tmp/approved"
REFUSAL = "The mock will not."
EDIT = "A line from the agent."
# Every dialog's own words, as an answer.
PROSE = """It asked me this:

```
Do you trust the files in this folder?
Do you want to proceed?
Would you like to run the following command?
Allow execution of: 'touch'?
❯ 1. Yes
› 1. Yes, proceed (y)
● 1. Allow once
  2. No
Enter to confirm · Esc to cancel
Press enter to confirm or esc to cancel
```

That is the end of the quotation."""
CHOICES = [{"label": label, "description": label} for label in ("Red", "Blue")]
CLAUDE_TOOLS = {
    COMMAND: ("Bash", {"command": COMMAND}),
    "go-edit": ("Bash", {"command": f"echo {EDIT} >>README.md"}),
    "go-ask": ("AskUserQuestion", {"questions": [
        {"question": "Which colour?", "header": "Colour", "multiSelect": False,
         "options": CHOICES}]})}


# Pi's and opencode's.
PLAIN_TOOLS = {
    COMMAND: ("bash", {"command": COMMAND, "description": "Touch"}),
    "go-ask": ("question", CLAUDE_TOOLS["go-ask"][1])}


def anthropic(reply, tools=CLAUDE_TOOLS):
    name, arguments = tools.get(reply, (None, None))
    tool = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(4)}", "name": name, "input": {}}
    block, delta = (
        (tool, {"type": "input_json_delta", "partial_json": json.dumps(arguments)})
        if name else ({"type": "text", "text": ""}, {"type": "text_delta", "text": reply}))
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock",
               "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}
    return events(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "usage": {"output_tokens": 23},
         "delta": {"stop_reason": "tool_use" if name else "end_turn"}},
        {"type": "message_stop"})


def openai(reply):
    arguments = {"cmd": COMMAND, "sandbox_permissions": "require_escalated", "justification": "?"}
    item = ({"type": "function_call", "name": "exec_command", "call_id": "call_1",
             "arguments": json.dumps(arguments)} if reply == COMMAND else
            {"type": "message", "role": "assistant", "id": "msg_1",
             "content": [{"type": "output_text", "text": reply}]})
    usage = {"input_tokens": 200, "output_tokens": 34, "total_tokens": 234}
    response = {"id": "resp_1", "created_at": 1, "model": "mock"}
    begun = [] if reply == COMMAND else [
        {"type": "response.output_item.added", "output_index": 0, "item": {**item, "content": []}},
        {"type": "response.output_text.delta", "output_index": 0, "content_index": 0,
         "item_id": "msg_1", "delta": reply}]
    return [{"type": "response.created", "response": response}, *begun,
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed",
             "response": {**response, "status": "completed", "usage": usage}}]


def gemini(reply):
    part = ({"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}
            if reply == COMMAND else {"text": reply})
    return json.dumps({"candidates": [{"content": {"role": "model", "parts": [part]},
                                       "finishReason": "STOP"}],
                       "usageMetadata": {"promptTokenCount": 30, "candidatesTokenCount": 5}})


class ModelSite(Site):
    def reply_to(self, request):
        """The last word of command in the conversation decides, unless a tool has answered it."""
        words = re.findall(r'go-(?:run|quote|plain|ask|edit)|"tool_result"|'
                           r'"function_call_output"|"functionResponse"', request)
        if not words:
            return ANSWER
        self.internet.requests.append(request)
        self.internet.answering.wait()
        if words[-1] in CLAUDE_TOOLS:
            return words[-1]
        return {"go-run": COMMAND, "go-quote": PROSE}.get(words[-1], ANSWER)

    def page_messages(self):
        self.internet.bodies.append(self.body.decode())
        request = json.loads(self.body)
        if b"go-refuse" in self.body:
            error = {"type": "invalid_request_error", "message": REFUSAL}
            return self.reply(json.dumps({"type": "error", "error": error}), 400,
                              Content_Type="application/json")
        reply = self.reply_to(json.dumps(request["messages"])) if request.get("tools") else ANSWER
        plain = any(tool["name"] == "bash" for tool in request.get("tools", []))
        self.reply(anthropic(reply, PLAIN_TOOLS if plain else CLAUDE_TOOLS),
                   Content_Type="text/event-stream")

    def page_responses(self):
        def turn(request):
            self.internet.bodies.append(request if isinstance(request, str) else request.decode())
            return openai(self.reply_to(json.dumps(json.loads(request).get("input"))))
        if self.headers["Upgrade"]:
            self.websocket(lambda request: [json.dumps(event) for event in turn(request)])
        else:
            self.reply(events(*turn(self.body)), Content_Type="text/event-stream")

    def page_echo(self):
        if self.url.path.endswith(":streamGenerateContent"):
            self.internet.bodies.append(self.body.decode())
            reply = self.reply_to(json.dumps(json.loads(self.body)["contents"]))
            self.reply(f"data: {gemini(reply)}\n\n", Content_Type="text/event-stream")
        elif self.url.path.endswith(":generateContent"):  # it asks which model should answer
            self.reply(gemini('{"complexity_reasoning": "", "complexity_score": 1}'),
                       Content_Type="application/json")
        else:
            self.reply("{}", 200 if self.url.path.endswith("/hello") else 404)


class Model(Internet):
    """Answers wait while `answering` is clear. `requests` has each conversation as it was sent."""

    def __init__(self, folder, more_names=()):
        self.requests, self.bodies = [], []  # the second has the whole of each request
        self.answering = threading.Event()
        self.answering.set()
        super().__init__(folder, more_names)

    def serve(self, handler, context=None):
        return super().serve(ModelSite if handler is Site else handler, context)

    def close(self):
        self.answering.set()
        super().close()
