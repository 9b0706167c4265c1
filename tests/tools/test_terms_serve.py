"""Asks terms serve as scripts and careless clients would. The first argument is the command's path."""

import json
import signal
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from command_case import CommandCase
from served_posts import HOSTILE, WORD_FLAGS, Server, forum_index

KIT = Path(__file__).resolve().parents[2] / "lib/report/page"


def marked(post):
    return [post["text"][start:end] for start, end in post["marks"]]


class ServeTest(CommandCase):
    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.index = stack.enter_context(forum_index())
        cls.server = stack.enter_context(Server(cls.index))

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.server.port), timeout=60)

    def raw_error(self, request):
        with self.connect() as client:
            client.sendall(request)
            head, body = client.makefile("rb").read().split(b"\r\n\r\n", 1)
        self.assertIn("error", json.loads(body))
        return int(head.split()[1])

    def test_describes_the_index(self):
        self.assertIn("with the index resident", self.server.banner)
        self.assertTrue(self.server.url.startswith("http://127.0.0.1:"))
        about = self.server.api("index")
        self.assertEqual((about["name"], about["posts"], about["resident"]), ("forum.index", 102, True))
        self.assertEqual(about["first_time"], "2024-03-01T08:30:00+08:00")
        self.assertEqual(about["values"]["board"]["distinct"], 4)
        self.assertEqual(about["values"]["board"]["commonest"][0], {"value": "phones", "posts": 60})

    def test_hot_terms_are_the_commands(self):
        for parameters in (
            {"query": ["acme", "globex", "acme"], "top": [5], "phrases": [""], "examples": [2]},
            {"query": ["acme"], "rank": ["rising"], "from": ["2024-03-06"], "to": ["2024-03-11"], "method": ["sort"]},
            {"where": ["board=phones,deals"], "min-share": [0.1], "rank": ["count"]},
            {"query": ["nothing"]},
        ):
            flags = [f"--{name}={value}".rstrip("=") for name, values in parameters.items() for value in values]
            expected = self.report("terms", "hot", self.index, *WORD_FLAGS, *flags)
            answer = self.server.api("hot", **parameters)
            for field in ("digest", "matches", "terms", "periods", "clusters", "links"):
                self.assertEqual(answer.get(field), expected.get(field), (parameters, field))
        self.assertEqual(json.loads(self.server.request("/api/hot?where=board=phones")[2])["matches"], 60)

    def test_timeline(self):
        timeline = self.server.api("timeline", query=["acme", "globex"], to="2024-03-02")
        self.assertEqual((timeline["unit"], timeline["edges"][0]), ("hour", "2024-03-01T08:00:00+08:00"))
        self.assertEqual(len(timeline["edges"]), 17)
        self.assertEqual(timeline["series"][0], {"query": "acme", "counts": [1] * 6 + [0] * 6 + [1, 0, 0, 0]})
        self.assertEqual(sum(timeline["series"][1]["counts"]), 4)

    def test_posts_are_marked_in_characters_and_bounded(self):
        page = self.server.api("posts", query="globex OR x", term="電訊", offset=28, limit=5)
        self.assertEqual((page["query"], page["matches"], len(page["posts"])), ("(globex OR x) AND 電訊", 30, 2))
        self.assertEqual(marked(page["posts"][0]), ["Globex", "電訊"])
        (post,) = self.server.api("posts", query="mallory")["posts"]
        self.assertEqual((post["text"], marked(post)), (HOSTILE, ["Mallory"]))

        (post,) = self.server.api("posts", query="needle")["posts"]
        self.assertEqual(marked(post), ["needle"])
        self.assertRegex(post["text"], "^…é+ needle 😀+…$")
        for cut in (post, self.server.api("hot", query="needle")["terms"][0]["examples"][0]):
            self.assertTrue(cut["truncated"])
            self.assertLess(len(cut["text"].encode()), 4010)

    def test_a_malformed_query_has_its_place(self):
        for route in ("hot", "timeline", "posts"):
            error = self.server.api(route, 400, query=["acme", "😀 電訊 (x"])
            self.assertEqual((error["query"], error["position"]), (1, 5))
            self.assertIn("never closed", error["error"])

    def test_bad_parameters(self):
        for route, part, parameters in (
            ("hot", "limit is 200", {"top": 201}),
            ("hot", "at least 1", {"top": 0}),
            ("hot", "whole number", {"top": -1}),
            ("hot", "given 2 times", {"top": [1, 2]}),
            ("hot", "limit is 10", {"examples": 11}),
            ("hot", "limit is 8", {"query": ["a"] * 9}),
            ("hot", "5000 posts", {"query": ["a"] * 3, "top": 200, "examples": 10}),
            ("hot", "documents|count", {"rank": "best"}),
            ("hot", "true or false", {"phrases": "maybe"}),
            ("hot", "min-share", {"min-share": "nan"}),
            ("hot", "min-share is 2", {"min-share": 2}),
            ("hot", 'no parameter "min_share"', {"min_share": 0}),
            ("hot", 'no parameter "limit"', {"limit": 1}),
            ("index", 'no parameter "top"', {"top": 1}),
            ("hot", "nested", {"query": "(" * 2000}),
            ("timeline", "from takes an ISO 8601", {"from": "soon"}),
            ("timeline", "before", {"from": "2025", "to": "2024"}),
            ("posts", 'no column "x"; it keeps those given to --keep-columns', {"where": "x=y"}),
            ("posts", "limit is 100", {"limit": 101}),
            ("posts", "too large", {"offset": 2**64}),
            ("posts", 'no parameter "q"', {"q": "acme"}),
        ):
            with self.subTest(part=part):
                self.assertIn(part, self.server.api(route, 400, **parameters)["error"])

    def test_empty_fields_set_no_limit(self):
        self.assertEqual(self.server.api("posts", **dict.fromkeys(("query", "term", "from", "to"), ""))["matches"], 102)
        self.assertIn("whole number", self.server.api("hot", 400, top="")["error"])

    def test_serves_the_scripts_and_styles_of_the_kit(self):
        for name, kind in (("dom.js", "text/javascript"), ("style.css", "text/css")):
            status, headers, body = self.server.request(f"/kit/{name}")
            self.assertEqual((status, headers.get_content_type(), body), (200, kind, (KIT / name).read_bytes()))
        for path in ("/kit/index.html", "/kit/", "/kit/none.js"):
            self.assertEqual(self.server.request(path)[0], 404, path)

    def test_a_burst_of_clients_fits_the_listen_backlog(self):
        # A stopped server accepts nobody, so every connection must wait in the backlog.
        with ExitStack() as stack:
            self.server.process.send_signal(signal.SIGSTOP)
            stack.callback(self.server.process.send_signal, signal.SIGCONT)
            address = ("127.0.0.1", self.server.port)
            clients = [stack.enter_context(socket.create_connection(address, timeout=60)) for _ in range(32)]
            self.assertEqual({client.getpeername() for client in clients}, {address})
        self.assertEqual(self.server.request("/")[0], 200)

    def test_invalid_utf8(self):
        for route in ("hot", "posts"):
            self.assertEqual(self.server.api(route, query=b"\xff\0acme\xe4")["matches"], 70)
            self.assertEqual(self.server.api(route, 400, query=b"\xff (")["position"], 2)
        self.assertEqual(self.server.request("/api/hot?query=%zz%f%")[0], 200)

    def test_malformed_and_oversized_requests(self):
        host = b" HTTP/1.1\r\nHost: localhost\r\n"
        for status, request in (
            (400, b"\xff\0 nonsense\r\n\r\n"),
            (400, b"GET / HTTP/1.1\r\n\r\n"),
            (400, b"GET /" + host),
            (400, b"GET /" + host + b"Name: " + b"x" * 9000 + b"\r\n"),
            (414, b"x" * 1_000_000 + b"\r\n\r\n"),
            (414, b"GET /?" + b"x" * 9000 + host + b"\r\n"),
            (404, b"GET /" + b"x" * 8000 + host + b"\r\n"),
            (404, b"GET /../CMakeLists.txt" + host + b"\r\n"),
            (405, b"POST /api/hot" + host + b"Content-Length: 99999999999\r\n\r\n"),
        ):
            with self.subTest(request=request[:40]):
                self.assertEqual(self.raw_error(request), status)
        self.assertEqual(self.server.api("hot")["matches"], 102)

    def test_parallel_requests_beside_stalled_and_departed_clients(self):
        def ask(turn):
            answer = self.server.api(("hot", "posts", "timeline")[turn % 3], query=("acme", "globex")[turn % 2])
            return answer | {"seconds": None}

        expected = [ask(turn) for turn in range(6)]
        with ExitStack() as stalled, ThreadPoolExecutor(32) as pool:
            for _ in range(20):
                stalled.enter_context(self.connect()).sendall(b"GET /api")
                with self.connect() as departed:
                    departed.sendall(b"GET /api/hot HTTP/1.1\r\nHost: localhost\r\n\r\n")
            self.assertEqual(list(pool.map(ask, range(300))), expected * 50)

    def test_only_its_own_host(self):
        for host in ("localhost", "LOCALHOST:9", "127.0.0.1:80", "[::1]:80"):
            self.assertEqual(self.server.request("/", headers={"Host": host})[0], 200, host)
        for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org:80", "192.0.2.1"):
            for path in ("/", "/api/posts"):
                self.assertEqual(self.server.request(path, headers={"Host": host})[0], 403, host)

    def test_headers(self):
        asked = {"Origin": "http://example.org", "Range": "bytes=0-,0-,0-", "Accept-Encoding": "br"}
        for path, kind in (("/", "text/html"), ("/main.js", "text/javascript"), ("/none", "application/json")):
            _, headers, body = self.server.request(path, headers=asked)
            self.assertEqual(body, self.server.request(path)[2])
            self.assertEqual(headers.get_content_type(), kind)
            self.assertEqual(headers["X-Content-Type-Options"], "nosniff")
            self.assertIn("default-src 'none'", headers["Content-Security-Policy"])
            self.assertNotIn("unsafe", headers["Content-Security-Policy"])
            self.assertNotIn("access-control", str(headers).lower())

    def test_another_address_warns_and_ctrl_c_ends_it(self):
        with Server(self.index, "--host=0.0.0.0", "--device=reference") as server:
            self.assertFalse(server.api("index")["resident"])
            self.assertEqual(server.api("hot")["digest"], self.server.api("hot")["digest"])
            self.assertEqual(server.request("/", headers={"Host": "192.0.2.1"})[0], 200)
            self.assertEqual(server.request("/", headers={"Host": "example.org"})[0], 403)
        self.assertIn("no authentication", server.errors)
        with Server(self.index) as on_device:
            pass
        self.assertNotIn("warning", on_device.errors)
        self.assertEqual((server.process.returncode, on_device.process.returncode), (130, 130))

    def test_refuses_to_start(self):
        serve = ["terms", "serve", self.index]
        self.assert_refused("is in use", *serve, f"--port={self.server.port}", status=3, timeout=60)
        self.assert_refused("not an address of this machine", *serve, "--host=192.0.2.1", timeout=60)
        self.assert_refused("too large", *serve, "--port=65536", timeout=60)
        self.assert_refused("--json", *serve, "--json", timeout=60)
        self.assert_refused("missing", "terms", "serve", "missing")


if __name__ == "__main__":
    unittest.main()
