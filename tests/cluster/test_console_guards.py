"""What the console's server refuses, and to whom. tests/browser/ drives its pages."""

import json
import re
import socket
from pathlib import Path

import pytest

from tests.support.cluster import ROOT, cleave
from tests.support.console import Console
from tests.support.loans import loan_tables

SOURCE = ROOT / "client" / "web_console"
CALLS = re.findall(r'\{"([\w-]+)", api::', (SOURCE / "api.cc").read_text())
FILES = [
    f"/{file.relative_to(SOURCE / 'assets')}"
    for file in (SOURCE / "assets").rglob("*")
    if file.is_file() and file.suffix != ".ts"
]
REVOKE = json.dumps({"peer": "bank", "dataset": "histories"})


@pytest.fixture(scope="module")
def bureau(shared_cluster):
    """Its daemon is not running."""
    bank, bureau = shared_cluster.init("bank"), shared_cluster.init("bureau")
    bureau.run("trust", bank.card)
    bureau.run("dataset", "add", "histories", loan_tables(shared_cluster.folder)["bureau"])
    bureau.run("grant", "bank", "histories")
    return bureau


@pytest.fixture(scope="module")
def console(bureau):
    with Console(bureau) as made:
        yield made


def cookie_of(console):
    return console.request(f"/?token={console.token}").getheader("Set-Cookie").split(";")[0]


def test_nothing_is_served_without_the_sign_in(console):
    assert len(CALLS) > 15
    assert len(FILES) > 20
    for path in ["/", "/?token=", f"/?token={console.token[:-1]}", "/missing", *FILES]:
        response = console.request(path)
        assert response.status == 401, path
        assert "Sign in" in response.text
        assert "bureau" not in response.text
        assert response.getheader("Set-Cookie") is None
    for name in CALLS:
        for shown in ("", "Bearer ", f"Bearer {console.token}0", console.token):
            assert console.request(f"/api/{name}", "POST", "{}", Authorization=shown).status == 401


def test_the_cookie_that_other_ports_receive_opens_no_data(console, bureau):
    given = console.request(f"/?token={console.token}").getheader("Set-Cookie")
    assert "HttpOnly" in given
    assert "SameSite=Strict" in given
    cookie = cookie_of(console)
    for path in ["/", *FILES]:
        response = console.request(path, Cookie=f"other=1; {cookie}")
        assert response.status == 200, path
        assert console.token not in response.text + given
    as_token = f"Bearer {cookie.split('=')[1]}"
    for name in CALLS:
        response = console.request(
            f"/api/{name}", "POST", REVOKE, Cookie=cookie, Authorization=as_token
        )
        assert response.status == 401
    assert len(bureau.json("grants")) == 1


def test_each_console_has_its_own_secrets(console, bureau):
    with Console(bureau) as other:
        assert other.request(f"/?token={console.token}").status == 401
        assert other.request("/", Cookie=cookie_of(console)).status == 401
        assert cookie_of(other).split("=")[0] != cookie_of(console).split("=")[0]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "rebound.example:80", "Origin": "http://rebound.example:80"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "localhost:80.rebound.example"},
        {"Host": ""},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
    ids=str,
)
def test_another_host_or_site_is_refused_even_with_the_secrets(console, bureau, headers):
    secrets = {"Authorization": f"Bearer {console.token}", "Cookie": cookie_of(console)}
    for request in [("/api/revoke", "POST", REVOKE), ("/api/revoke", "OPTIONS"), ("/main.js",)]:
        response = console.request(*request, **secrets, **headers)
        assert response.status == 403
        assert response.getheader("Access-Control-Allow-Origin") is None
    assert len(bureau.json("grants")) == 1


def test_a_tunnel_may_have_another_port_and_any_site_may_show_the_link(console):
    link = f"/?token={console.token}"
    assert console.request(link, Host="localhost:8022").status == 200
    assert console.request(link, Sec_Fetch_Site="cross-site").status == 200
    assert console.request(link, Host="rebound.example").status == 403


def test_every_response_has_a_strict_policy(console):
    cookie = cookie_of(console)
    responses = [
        console.request("/"),
        console.request("/", Host="rebound.example"),
        console.request("/api/party", "POST", "{}", Authorization=f"Bearer {console.token}"),
        *(console.request(path, Cookie=cookie) for path in ["/", "/missing", *FILES]),
    ]
    for response in responses:
        policy = response.getheader("Content-Security-Policy")
        for rule in ("default-src", "frame-ancestors", "trusted-types", "form-action"):
            assert f"{rule} 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:|data:", policy)
        assert response.getheader("X-Content-Type-Options") == "nosniff"
        assert response.getheader("Cache-Control") == "no-store"


def test_it_listens_only_on_loopback(console):
    port = int(console.host.split(":")[1])
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        if Path("/proc/net", name).exists()
        for line in Path("/proc/net", name).read_text().splitlines()
    ]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"level": "closed"}, "level"),
        ({"max_models": -1}, "at least 0"),
        ({"max_model": 1}, "max_models"),
        ({"approval": "perhaps"}, "true or false"),
        ({"expires": "2001-01-01"}, "a future time"),
        ({"columns": ["Det"]}, "Debt"),
        ({"round_dates": "fortnight"}, "round_dates"),
        ({"bottom": [{"layer": "Identity"}]}, "cleave grant --bottom"),
        (["sealed"], "expected keys"),
    ],
    ids=str,
)
def test_a_bad_grant_is_explained_and_changes_nothing(console, bureau, terms, message):
    before = bureau.json("audit")
    refusal = console.call("grant", 400, peer="bank", dataset="histories", terms=terms)
    assert message in refusal["error"]
    assert bureau.json("audit") == before


def test_malformed_calls_are_refused(console):
    signed = {"Authorization": f"Bearer {console.token}"}
    for body in ("", "[]", "{", b'{"peer": "\xff"}', '{"surplus": 1}'):
        for name in CALLS:
            assert console.request(f"/api/{name}", "POST", body, **signed).status == 400, name
    assert console.request("/api/revoke", "GET", REVOKE, **signed).status == 405
    console.call("missing", 404)
    assert "Start it with: cleaved" in console.call("jobs", 503, limit=1)["error"]


def test_it_says_why_it_cannot_start(bureau, tmp_path):
    assert "not a party's folder" in cleave("-C", tmp_path, "console", code=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = bureau.run("console", "--port", taken.getsockname()[1], code=1)
    assert "Choose another with --port" in refused.stderr
