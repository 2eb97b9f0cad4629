"""Stand-ins for CourtListener. The strict one refuses what the service's look-up refuses."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from eyecite import get_citations
from eyecite.models import FullCaseCitation

API = "/api/rest/v4/"
TOKEN = "a-secret-token"


class Service(ThreadingHTTPServer):
    """Subclass it and write `answer`, which gives a status, a reply and perhaps headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # Each one's path, with its query or form.

    @contextmanager
    def in_use(self, monkeypatch):
        with self:
            threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
            monkeypatch.setenv("COURTLISTENER_URL", self.url)
            monkeypatch.setenv("COURTLISTENER_TOKEN", TOKEN)
            yield self
            self.shutdown()


class StrictService(Service):
    """`cases` holds (name, cite, year, {kind of opinion: text}). `fault` is the next replies."""

    def __init__(self, *cases):
        super().__init__()
        self.cases, self.fault = cases, None
        self.citations_this_minute = 0

    def answer(self, method, path, form):
        if self.fault:
            return self.fault
        if (method, path) == ("POST", "citation-lookup/"):
            return self._look_up(form)
        if method == "GET" and path.startswith("opinions/"):
            number, kind = path.split("/")[1].split("-")
            html = self.cases[int(number)][3][kind]
            return 200, {"type": kind, "html_with_citations": html, "plain_text": ""}
        return 404, {"detail": "Not found."}

    def _look_up(self, form):
        if form.keys() != {"text"} or len(form["text"]) > 64_000:
            return 400, {"non_field_errors": ["Either 'text' or 'reporter' is required."]}
        if self.citations_this_minute >= 60:
            until = (datetime.now(UTC) + timedelta(minutes=4)).isoformat()
            return 429, {"error_message": "Too many requests.", "wait_until": until}
        cites = [each for each in get_citations(form["text"]) if type(each) is FullCaseCitation]
        self.citations_this_minute += len(cites)
        return 200, [self._item(each, over=at >= 250) for at, each in enumerate(cites)]

    def _item(self, citation, over):
        start, end = citation.span()
        volume, page = citation.groups["volume"], int(citation.groups["page"])
        prefix = f"{volume} {citation.corrected_reporter()} "
        pages = {
            number: int(case[1].removeprefix(prefix))
            for number, case in enumerate(self.cases)
            if case[1].startswith(prefix)
        }
        found = [number for number, first in pages.items() if first == page]
        found = found or [number for number, first in pages.items() if 0 < page - first < 10]
        status = 429 if over else {0: 404, 1: 200}.get(len(found), 300)
        return {
            "citation": citation.matched_text(),
            "normalized_citations": [f"{prefix}{page}"],
            "start_index": start,
            "end_index": end,
            "status": status,
            "clusters": [] if over else [self._cluster(number) for number in found],
        }

    def _cluster(self, number):
        name, cite, year, opinions = self.cases[number]
        volume, *reporter, page = cite.split()
        return {
            "id": number,
            "case_name": name,
            "date_filed": f"{year}-05-06",
            "absolute_url": f"/opinion/{number}/case/",
            "citations": [{"volume": int(volume), "reporter": " ".join(reporter), "page": page}],
            "sub_opinions": [f"{self.url}{API}opinions/{number}-{kind}/" for kind in opinions],
        }


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        url = urlsplit(self.path)
        path, form = url.path.removeprefix(API), dict(parse_qsl(url.query or body))
        self.server.requests.append((path, form))
        if self.headers["authorization"] == f"Token {TOKEN}":
            status, reply, *headers = self.server.answer(self.command, path, form)
        else:
            status, reply, headers = 401, {"detail": "Invalid token."}, []
        self.send_response(status)
        for name, value in dict(*headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = respond  # noqa: N815

    def log_message(self, *_):
        pass
