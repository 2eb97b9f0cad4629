import errno

import pytest
from msgspec import Struct
from starlette.routing import Route
from starlette.testclient import TestClient

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits
from antibody.web.application import guarded_app
from antibody.web.guards import Access
from antibody.web.messages import json_response, read_body

TOKEN = {"authorization": "Bearer secret"}
FAILURES = {
    "expected": AntibodyError("Import some logs first."),
    "disk": OSError(errno.ENOSPC, "No space left on device"),
    "bug": KeyError("oops"),
}


class Note(Struct):
    text: str


async def echo(request):
    return json_response(await read_body(request, Note))


async def fail(request):
    raise FAILURES[request.path_params["kind"]]


@pytest.fixture
def client():
    routes = [Route("/api/echo", echo, methods=["POST"]), Route("/api/fail/{kind}", fail)]
    app = guarded_app(routes, Access("secret"), Limits(request_mb=0.001))
    return TestClient(app, base_url="http://127.0.0.1:4400", raise_server_exceptions=False)


def send(client, headers=TOKEN, path="/api/echo"):
    return client.post(path, json={"text": "hi"}, headers=headers)


def test_data_needs_the_token_and_static_files_do_not(client):
    assert send(client).json() == {"text": "hi"}
    assert send(client, {}, "/api/echo?token=secret").status_code == 200
    assert send(client, {}).status_code == 401
    assert send(client, {"authorization": "Bearer secre"}).status_code == 401
    assert send(client, {}, "/api/echo?token=sécret").status_code == 401
    assert client.get("/static/shared/dom.js").headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),  # As through a forwarded port.
        ("[::1]:4400", 200),
        ("example.test:4400", 403),
        ("127.0.0.1.example.test", 403),
        ("example.test@127.0.0.1", 403),
        ("[", 403),
        ("", 403),
    ],
)
def test_host(client, host, status):
    assert send(client, {**TOKEN, "host": host}).status_code == status


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://127.0.0.1:4400", 200),
        ("http://127.0.0.1:4401", 403),
        ("https://example.test", 403),
        ("null", 403),
    ],
)
def test_origin(client, origin, status):
    assert send(client, {**TOKEN, "origin": origin}).status_code == status


@pytest.mark.parametrize("body", [b"x" * 2000, iter([b"x" * 600] * 3)], ids=["declared", "chunked"])
def test_a_large_body_is_refused_with_the_setting_that_allows_it(client, body):
    response = client.post("/api/echo", content=body, headers=TOKEN)
    assert response.status_code == 413
    assert "limits.request_mb" in response.json()["error"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"text": 1}', b'{"text": "\xff"}'])
def test_a_malformed_body_is_a_400(client, body):
    response = client.post("/api/echo", content=body, headers=TOKEN)
    assert (response.status_code, list(response.json())) == (400, ["error"])


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/api/fail/expected", 400, "Import some logs first."),
        ("/api/fail/disk", 500, "No space left on device"),
        ("/api/fail/bug", 500, "bug in antibody"),
        ("/api/echo", 405, "Method Not Allowed"),
        ("/static/shared/%2e%2e/%2e%2e/guards.py", 404, "Not Found"),
    ],
)
def test_every_failure_is_json_under_the_same_policy(client, path, status, words):
    response = client.get(path, headers=TOKEN)
    assert response.status_code == status
    assert words in response.json()["error"]
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
