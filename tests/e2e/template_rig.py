"""For the tests of templates: writing definitions, making archives, and a web server."""

import hashlib
import http.server
import io
import json
import tarfile
import threading


def define(root, kind="templates", **keys):
    """Writes a definition under `root`, as JSON, which is YAML too."""
    path = root / kind / f"{keys['name']}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(keys, indent=1))
    return path


def template(coppice, name, parent="tpl-minimal", **keys):
    return define(coppice.config, name=name, **({"parent": parent} if parent else {}), **keys)


def tool(coppice, name, **keys):
    return define(coppice.config, "tools", name=name, **keys)


def configure(coppice, settings):
    (coppice.config / "config.yaml").write_text(json.dumps(settings))


def listed(coppice, **options):
    return {entry["name"]: entry for entry in coppice.json("templates", **options)}


def images(coppice):
    """Those that this home has made itself."""
    return {path.name for path in coppice.data.glob("local/images/*") if not path.is_symlink()}


def tar(members, compression="gz"):
    """`members` are (name, text), or (name, None, symlink's target)."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, text, *link in members:
            entry = tarfile.TarInfo(name)
            entry.mode, entry.size = 0o755, len(text or "")
            if link:
                entry.type, entry.linkname = tarfile.SYMTYPE, link[0]
            archive.addfile(entry, io.BytesIO((text or "").encode()))
    return packed.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        site.requests.append((path, self.headers["Range"]))
        if path not in site.files:
            return self.send_error(404)
        whole = site.files[path]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(whole) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.end_headers()
        self.wfile.write(whole[start:site.cuts.pop(path, None)])

    def log_message(self, *args):
        pass


class Site(http.server.ThreadingHTTPServer):
    """Serves `files` on the loopback, with ranges. `cuts` breaks a path's next answer off."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.cuts, self.requests = {}, {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def offer(self, path, content):
        """Returns the keys of a download."""
        self.files[path] = content
        return {"url": self.url + path, "sha256": sha256(content)}

    def __exit__(self, *args):
        self.shutdown()
        self.server_close()
