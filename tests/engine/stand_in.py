"""Just enough of the Hub, on loopback, for the real client to push and download."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}  # name -> {path: bytes}
        self.unavailable = set()  # (name, path) of files that give a server error
        self.tokens = {}  # name -> the one token that may read it
        self.gated = set()  # names whose terms have not been accepted
        self.earlier = {}  # (name, commit) -> {path: bytes}, for a repository that has moved on since

    def commit(self, repo):
        return hashlib.sha1(repr(self.repos[repo]).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        repo = "/".join(self.path.split("/")[3:5])
        if self.path == "/api/repos/create":
            request = json.loads(body)
            repo = f"{request.get('organization') or 'me'}/{request['name']}"
            hub.repos.setdefault(repo, {})
            self.reply({"url": f"{hub.url}/{repo}"})
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            self.reply(
                {"files": [{"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in files]}
            )
        elif "/commit/" in self.path:
            lines = list(map(json.loads, body.splitlines()))
            for line in lines:
                if line["key"] == "deletedFile":
                    del hub.repos[repo][line["value"]["path"]]
            files = [line["value"] for line in lines if line["key"] == "file"]
            hub.repos[repo] |= {file["path"]: base64.b64decode(file["content"]) for file in files}
            self.reply({"commitUrl": f"{hub.url}/{repo}/commit/{hub.commit(repo)}", "commitOid": hub.commit(repo)})
        else:
            self.reply({})

    def do_GET(self):
        hub, path = self.server, unquote(urlparse(self.path).path)
        repo, rest = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(.*)", path).groups()
        files, name = hub.repos.get(repo), rest.split("/", 3)[-1]
        commit = files is not None and hub.commit(repo)
        revision = "".join(rest.split("/")[2:3])
        if (repo, revision) in hub.earlier:
            files, commit = hub.earlier[repo, revision], revision
        if files is None or (repo in hub.tokens and self.headers["Authorization"] != f"Bearer {hub.tokens[repo]}"):
            self.reply({}, 404, X_Error_Code="RepoNotFound")
        elif repo in hub.gated and rest.startswith("/resolve/"):
            self.reply({}, 401, X_Error_Code="GatedRepo")
        elif (repo, name) in hub.unavailable:
            self.reply({}, 503)
        elif rest.startswith("/resolve/") and name in files:
            self.reply(files[name], ETag=hashlib.sha1(files[name]).hexdigest(), X_Repo_Commit=commit)
        elif re.fullmatch(r"/tree/[^/]+", rest):
            self.reply(
                [
                    {"type": "file", "path": k, "size": len(v), "oid": hashlib.sha1(v).hexdigest()}
                    for k, v in files.items()
                ]
            )
        elif re.fullmatch(r"(/revision/[^/]+)?", rest):
            self.reply({"id": repo, "sha": commit, "siblings": [{"rfilename": name} for name in files]})
        else:
            self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_HEAD = do_GET
