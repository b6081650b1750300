"""A real git server, and a mock of GitHub's or GitLab's API for the real gh or glab."""

import json
import re
import socketserver
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from upstream_rig import from_conda

TOKEN = "made-up-forge-token"


class GitDaemon(socketserver.BaseRequestHandler):
    def handle(self):
        subprocess.run(["git", "daemon", "--inetd", "--export-all", "--enable=receive-pack",
                        f"--base-path={self.server.root}"], stdin=self.request, stdout=self.request,
                       stderr=subprocess.DEVNULL, env=self.server.env)


class Api(BaseHTTPRequestHandler):
    def answer(self):
        forge, url = self.server.forge, urlsplit(self.path)
        size = int(self.headers.get("Content-Length", 0))
        body = json.loads(self.rfile.read(size)) if size else {}
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        status, result = 401, {"message": "Bad credentials"}
        if TOKEN in str(self.headers) and not forge.locked:
            status, result = forge.route(self.command, url.path, query, body)
        self.send_response(status)
        if isinstance(result, list):
            page = int(query.get("page", 1))
            if len(result) > 2 * page:
                self.send_header("Link", f'<{forge.api}{url.path}?page={page + 1}>; rel="next"')
            result = result[2 * page - 2:2 * page]
        text = json.dumps(result).encode()
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def log_message(self, *args):
        pass


class Forge:
    """`requests` are the pull requests, by number. Lists come two items to a page."""

    def __init__(self, coppice):
        self.coppice, self.requests, self.locked = coppice, {}, False
        self.root = coppice.folder / "forge"
        self.root.mkdir()
        git = self.serve(socketserver.ThreadingTCPServer(("127.0.0.1", 0), GitDaemon))
        git.root, git.env = self.root, coppice.env
        coppice.run("git", "config", "--global",
                    f"url.git://127.0.0.1:{git.server_address[1]}/.insteadOf",
                    f"https://{self.host}/")
        self.log_in()

    def serve(self, server):
        server.forge = self
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self.coppice.afterwards.append(lambda: (server.shutdown(), server.server_close()))
        return server

    def publish(self, checkout, project="acme/project", remote="origin"):
        self.coppice.git(self.root, "init", "-q", "--bare", f"{project}.git")
        self.coppice.git(checkout, "remote", "add", remote, f"https://{self.host}/{project}.git")
        self.coppice.git(checkout, "push", "-q", remote, "main")

    def git(self, *args, project="acme/project", **options):
        return self.coppice.git(self.root / f"{project}.git", *args, **options)

    def add(self, project, fork, head, base, title, body="", draft=False):
        number = len(self.requests) + 1
        self.requests[number] = dict(number=number, project=project, fork=fork, head=head,
                                     base=base, title=title, body=body, draft=draft, state="open",
                                     checks=None, approved=False, comments=[])
        self.git("fetch", "-q", self.root / f"{fork}.git",
                 f"{head}:refs/{self.namespace}/{number}/head", project=project)
        return self.requests[number]

    def find(self, **wanted):
        return [self.show(request) for request in self.requests.values()
                if {**wanted, "state": "open"}.items() <= request.items()]


class GitHub(Forge):
    host, namespace = "github.example.test", "pull"
    api = f"https://{host}"

    def log_in(self):
        self.serve(socketserver.ThreadingUnixStreamServer(str(self.root / "api"), Api))
        (self.root / "config.yml").write_text(f"http_unix_socket: {self.root}/api\n")
        self.coppice.env.update(GH_CONFIG_DIR=str(self.root), GH_ENTERPRISE_TOKEN=TOKEN)

    def show(self, request):
        inline = sum("path" in comment for comment in request["comments"])
        return {"number": request["number"], "title": request["title"], "draft": request["draft"],
                "html_url": f"{self.api}/{request['project']}/pull/{request['number']}",
                "state": "open" if request["state"] == "open" else "closed",
                "merged": request["state"] == "merged", "base": {"ref": request["base"]},
                "head": {"ref": request["head"], "sha": f"c0ffee{request['number']}",
                         "repo": {"full_name": request["fork"]}},
                "review_comments": inline, "comments": len(request["comments"]) - inline}

    def route(self, method, path, query, body):
        project, rest = re.fullmatch(r"/api/v3/repos/([^/]+/[^/]+)/(.*)", path).groups()
        if rest == "pulls":
            owner, head = (body or query)["head"].split(":")
            fork = f"{owner}/{project.split('/')[1]}"
            if method == "GET":
                return 200, self.find(project=project, fork=fork, head=head)
            return 201, self.show(self.add(project, fork, head, body["base"], body["title"],
                                           body["body"], body.get("draft", False)))
        kind, number, what = re.fullmatch(r"(\w+)/(?:c0ffee)?(\d+)/?(.*)", rest).groups()
        request = self.requests[int(number)]
        request.update(body)
        conclusion = {"passed": "success", "failed": "failure"}.get(request["checks"])
        return 200, {
            "": self.show(request), "status": {"state": "pending", "statuses": []},
            "check-runs": {"check_runs": [{"name": "lint", "conclusion": "skipped"},
                                          {"name": "pipeline", "conclusion": conclusion}]
                           if request["checks"] else []},
            "reviews": [{"id": 9, "user": {"login": "bot"}, "state": state, "body": ""}
                        for state in ("CHANGES_REQUESTED", "APPROVED", "COMMENTED")
                        if request["approved"]],
            "comments": [{"id": id, "user": {"login": "bot"}, **comment}
                         for id, comment in enumerate(request["comments"])
                         if ("path" in comment) == (kind == "pulls")]}[what]


class GitLab(Forge):
    host, namespace = "gitlab.example.test", "merge-requests"
    projects = ["", "acme/project", "me/project"]

    def log_in(self):
        address = "127.0.0.1:%d" % self.serve(
            ThreadingHTTPServer(("127.0.0.1", 0), Api)).server_port
        self.api = f"http://{address}"
        config = self.root / "config.yml"
        config.write_text(json.dumps({"check_update": False, "telemetry": False, "hosts": {
            self.host: {"token": TOKEN, "api_host": address, "api_protocol": "http"}}}))
        config.chmod(0o600)
        (self.root / "glab").symlink_to(from_conda("glab") / "bin/glab")
        self.coppice.env.update(GLAB_CONFIG_DIR=str(self.root),
                                PATH=f"{self.coppice.env['PATH']}:{self.root}")

    def show(self, request):
        status = {"passed": "success", "pending": "running"}.get(request["checks"], "failed")
        return {"iid": request["number"], "title": request["title"], "draft": request["draft"],
                "web_url": f"https://{self.host}/{request['project']}/-/merge_requests/"
                           f"{request['number']}",
                "state": request["state"].replace("open", "opened"),
                "source_branch": request["head"], "target_branch": request["base"],
                "source_project_id": self.projects.index(request["fork"]),
                "target_project_id": self.projects.index(request["project"]),
                "head_pipeline": request["checks"] and {"status": status},
                "user_notes_count": len(request["comments"])}

    def route(self, method, path, query, body):
        project, rest = re.fullmatch(r"/api/v4/projects/([^/]+)/?(.*)", path).groups()
        project = unquote(project)
        if not rest:
            return 200, {"id": self.projects.index(project)}
        if rest == "merge_requests" and method == "GET":
            return 200, self.find(project=project, head=query["source_branch"])
        if rest == "merge_requests":
            title = body["title"].removeprefix("Draft: ")
            return 201, self.show(self.add(
                self.projects[body["target_project_id"]], project, body["source_branch"],
                body["target_branch"], title, body["description"], title != body["title"]))
        number, what = re.fullmatch(r"merge_requests/(\d+)/?(.*)", rest).groups()
        request = self.requests[int(number)]
        request.update({key.replace("description", "body"): text for key, text in body.items()})
        return 200, {
            "": self.show(request), "approvals": {"approved_by": [{}] * request["approved"]},
            "notes": [{"id": 99, "system": True, "body": "added 1 commit"}] + [
                {"id": id, "author": {"username": "bot"}, "body": comment["body"],
                 "position": {"new_path": comment.get("path"), "new_line": comment.get("line")}}
                for id, comment in enumerate(request["comments"])]}[what]
