"""A small Hub on loopback. It speaks the part of the protocol that huggingface_hub's source uses."""

import base64
import hashlib
import json
import os
import re
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import unquote, urlsplit

import huggingface_hub
from huggingface_hub import ModelCard, constants
from huggingface_hub.utils import _http

USER, TOKEN, READ_TOKEN = "tester", "hf_write", "hf_read"
_REPO = r"(?P<repo>[^/]+/[^/]+)"
_LARGE = (".safetensors", ".npy", ".onnx", ".data")


class Refusal(Exception):
    """A status, the Hub's error code and its message."""


@dataclass
class Repository:
    private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {".gitattributes": b"*.safetensors filter=lfs"}})
    branches: dict = field(default_factory=lambda: {"main": "0" * 40})

    def resolve(self, revision):
        if (commit := self.branches.get(revision or "main", revision)) not in self.commits:
            raise Refusal(404, "RevisionNotFound", "Invalid rev id")
        return commit

    def files(self, revision=None):
        return self.commits[self.resolve(revision)]


class Hub(ThreadingHTTPServer):
    """`breaks_at` is a piece of the path of the requests at which it hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.blobs, self.requests, self.breaks_at = {}, {}, [], None


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = urlsplit(self.path).path
        self.server.requests.append(f"{self.command} {path}")
        if self.server.breaks_at and self.server.breaks_at in path:
            return
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.extra, status = {}, 200
        try:
            content = self.route(path)
        except Refusal as refusal:
            status, code, message = refusal.args
            self.extra |= {"X-Error-Code": code, "X-Error-Message": message}
            content = {"error": message, "errors": [{"message": message}], "url": self.extra.pop("url", None)}
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**self.extra, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content if self.command != "HEAD" else b"")

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *arguments):
        pass

    def route(self, path):
        for pattern, method in {
            "/api/whoami-v2": self.whoami,
            "/api/repos/create": self.create,
            "/api/validate-yaml": self.validate,
            "/storage/(?P<oid>.+)": self.store,
            rf"/{_REPO}\.git/info/lfs/objects/batch": self.batch,
            f"/api/models/{_REPO}/preupload/(?P<revision>[^/]+)": self.preupload,
            f"/api/models/{_REPO}/commit/(?P<revision>[^/]+)": self.commit,
            f"/api/models/{_REPO}/branch/(?P<revision>[^/]+)": self.branch,
            f"/api/models/{_REPO}/tree/(?P<revision>[^/]+)(?:/(?P<under>.+))?": self.tree,
            f"/api/models/{_REPO}(?:/revision/(?P<revision>[^/]+))?": self.info,
            f"/{_REPO}/resolve/(?P<revision>[^/]+)/(?P<name>.+)": self.download,
        }.items():
            if found := re.fullmatch(pattern, path):
                return method(**{name: value and unquote(value) for name, value in found.groupdict().items()})
        raise Refusal(404, "", "No such route")

    def whoami(self, write=False):
        if self.token not in (TOKEN, READ_TOKEN):
            raise Refusal(401, "", "Invalid credentials in Authorization header")
        if write and self.token != TOKEN:
            raise Refusal(403, "", "This token may only read")
        return {"name": USER}

    def open(self, repo, write=False):
        found = self.server.repositories.get(repo)
        if write:
            self.whoami(write)
        if found is None or (found.private and self.token not in (TOKEN, READ_TOKEN)):
            raise Refusal(404 if self.token else 401, "RepoNotFound", "Repository not found")
        return found

    def create(self):
        self.whoami(write=True)
        asked = json.loads(self.body)
        repo = f"{asked['organization'] or USER}/{asked['name']}"
        if repo in self.server.repositories:
            self.extra["url"] = f"{self.server.url}/{repo}"
            raise Refusal(409, "", "You already created this model repo")
        self.server.repositories[repo] = Repository(asked.get("visibility") == "private")
        return {"url": f"{self.server.url}/{repo}"}

    def validate(self):
        data = ModelCard(json.loads(self.body)["content"]).data
        if not all(re.fullmatch("[a-z]{2,3}", code) for code in data.language or ()):
            raise Refusal(400, "", "language must be an ISO 639 code")
        return {}

    def preupload(self, repo, revision):
        self.open(repo, write=True).resolve(revision)
        names = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {name: "lfs" if name.endswith(_LARGE) else "regular" for name in names}
        return {"files": [{"path": name, "uploadMode": modes[name], "shouldIgnore": False} for name in names]}

    def batch(self, repo):
        self.open(repo, write=True)
        objects = json.loads(self.body)["objects"]
        for each in objects:
            if each["oid"] not in self.server.blobs:
                each["actions"] = {"upload": {"href": f"{self.server.url}/storage/{each['oid']}"}}
        return {"objects": objects}

    def store(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "", "The content does not match its hash")
        self.server.blobs[oid] = self.body
        return {}

    def commit(self, repo, revision):
        found = self.open(repo, write=True)
        files = dict(found.files(revision))
        for kind, value in (json.loads(line).values() for line in self.body.splitlines()):
            if kind == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif kind == "deletedFile":
                del files[value["path"]]
        commit = hashlib.sha1(self.body + found.resolve(revision).encode()).hexdigest()
        found.commits[commit], found.branches[revision] = files, commit
        return {"commitUrl": f"{self.server.url}/{repo}/commit/{commit}", "commitOid": commit}

    def branch(self, repo, revision):
        branches = self.open(repo, write=True).branches
        if revision in branches:
            raise Refusal(409, "", "Reference already exists")
        branches[revision] = branches["main"]
        return {}

    def info(self, repo, revision):
        found = self.open(repo)
        siblings = [{"rfilename": name} for name in found.files(revision)]
        return {"id": repo, "sha": found.resolve(revision), "private": found.private, "siblings": siblings}

    def tree(self, repo, revision, under):
        return [
            {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
            for name, content in self.open(repo).files(revision).items()
            if name.startswith(under or "")
        ]

    def download(self, repo, revision, name):
        found = self.open(repo)
        self.extra["X-Repo-Commit"] = found.resolve(revision)
        if (content := found.files(revision).get(name)) is None:
            raise Refusal(404, "EntryNotFound", "Entry not found")
        self.extra["ETag"] = f'"{hashlib.sha1(content).hexdigest()}"'
        return content


@contextmanager
def stand_in_hub(cache):
    """Start a Hub, and point this process at it. A request to any other address fails before it is sent."""
    with Hub() as hub, ExitStack() as stack:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(hub.shutdown)

        def only_here(request):
            assert str(request.url).startswith(f"{hub.url}/"), request.url

        def client():
            made = _http.default_client_factory()
            made.event_hooks["request"].append(only_here)
            return made

        environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
        for patch in (
            mock.patch.dict(os.environ, environment),
            mock.patch.multiple(  # The library reads its environment once, when it is imported.
                constants,
                ENDPOINT=hub.url,
                HUGGINGFACE_CO_URL_TEMPLATE=hub.url + "/{repo_id}/resolve/{revision}/{filename}",
                HF_HUB_CACHE=str(cache),
                HF_TOKEN_PATH=str(cache / "token"),
                HF_HUB_OFFLINE=False,
                HF_HUB_DISABLE_XET=True,
                HF_HUB_DISABLE_TELEMETRY=True,
            ),
            mock.patch("huggingface_hub.hf_api.api.endpoint", hub.url),
            mock.patch("transformers.utils.hub._hf_api", None),
            mock.patch.object(_http, "time", mock.Mock(wraps=_http.time, sleep=lambda seconds: None)),
        ):
            stack.enter_context(patch)
        huggingface_hub.set_client_factory(client)
        stack.callback(huggingface_hub.set_client_factory, _http.default_client_factory)
        yield hub
