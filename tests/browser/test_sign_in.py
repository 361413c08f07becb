"""Signing in and out, and what the pages say when there is nothing, or no daemon."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.browser import WebDriverError
from tests.support.console import Console


def test_two_consoles_work_side_by_side_until_one_signs_out(browser, cluster):
    with Console(cluster.init("bank")) as bank, Console(cluster.init("bureau")) as bureau:
        browser.open(f"http://{bank.host}/")
        browser.see("Sign in to the Cleave console")
        for console in (bank, bureau):
            browser.open(console.link)
            browser.see("Home")
            assert browser.script("return location.href") == f"http://{console.host}/"
        # The other's link must not spoil this one's sign-in.
        browser.open(f"http://{bank.host}/?token={bureau.token}")
        browser.see("Sign in to the Cleave console")
        for console, name in ((bank, "bank"), (bureau, "bureau")):
            browser.open(f"http://{console.host}/#/data")
            browser.see(name, within=".sidebar")
            browser.see("No datasets yet")

        browser.click("Sign out")
        browser.see("Sign in to the Cleave console")
        browser.command("/url", url=f"http://{bureau.host}/#/data")
        browser.see("Sign in to the Cleave console")
        browser.open(f"http://{bank.host}/#/data")
        browser.see("No datasets yet")


def test_a_page_on_another_port_gets_nothing_out_of_the_console(browser, cluster):
    cookies = []

    class OtherProgram(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *args):
            pass

    with (
        Console(cluster.init("bank")) as console,
        ThreadingHTTPServer(("127.0.0.1", 0), OtherProgram) as other,
    ):
        threading.Thread(target=other.serve_forever, daemon=True).start()
        try:
            browser.open(console.link)
            browser.see("Home")
            browser.open(f"http://127.0.0.1:{other.server_port}/")
        finally:
            other.shutdown()
        assert browser.script("return localStorage.length") == 0
        read = """return fetch(arguments[0], {method: "POST", body: "{}", credentials: "include"})
            .then((response) => response.text(), (error) => error.name)"""
        assert browser.script(read, f"http://{console.host}/api/party") == "TypeError"
        assert "cleave-" in cookies[0]
        assert console.token not in cookies[0]
        assert console.request("/api/party", "POST", "{}", Cookie=cookies[0]).status == 401


def test_the_browser_itself_refuses_markup_from_a_string(firefox, cluster):
    with Console(cluster.init("bank")) as console:
        firefox.open(console.link)
        with pytest.raises(WebDriverError, match="Sink type mismatch"):
            firefox.script("document.body.innerHTML = '<b>markup</b>'")


def test_a_new_party_is_told_what_to_do_next(browser, cluster):
    party = cluster.init("bank")
    with Console(party) as console:
        browser.open(console.link)
        browser.see("Daemon not answering", "Start it with: cleaved", "No peers yet")
        cluster.start(party)
        browser.see("Daemon running", "Nothing waits for you", "No jobs yet", "No drift")
        for address, advice in [
            ("/jobs", "cleave -C DIR train"),
            ("/review", "Nothing waits for you"),
            ("/data", "cleave -C DIR dataset add"),
            ("/grant", "Trust a peer first"),
            ("/models", "You have deployed nothing"),
            ("/usage", "No usage"),
            ("/erasure", "No datasets"),
            ("/job/job-1", "There is no job"),
            ("/review/job-1", "There is no job"),
            ("/dataset/loans", "dataset add"),
            ("/grant/bureau/loans", "There is no grant"),
        ]:
            browser.go(address)
            browser.see(advice, within="main")
        browser.go("/jobs")
    browser.see("The console has stopped")
