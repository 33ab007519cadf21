import base64
import contextlib
import http.server
import io
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

KEY = "sk-not-to-be-seen"
KEYED = {"env": os.environ | {"THREAD_API_KEY": KEY}}
DONE = {"done": True, "clip": "blue", "skill": "pull"}


def answer(decision):
    content = decision if isinstance(decision, str) else json.dumps(decision)
    return 200, json.dumps({"choices": [{"message": {"content": content}}]})


@contextlib.contextmanager
def serve(*replies):
    """Gives the address and the requests. The last reply repeats, and None is a long silence.
    One that is a function is given the request."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = replies[min(len(requests), len(replies) - 1)]
            reply = reply(body) if callable(reply) else reply
            requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
            self.close_connection = True
            if reply is None:
                return time.sleep(3)
            self.send_response(reply[0])
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(reply[1].encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1/", requests
        finally:
            server.shutdown()


def test_the_oracles_answers_route_the_cable(thread):
    decided = thread.json("route", "--planner", "oracle", "--setting", "clips")["decisions"]
    pairs = [text.removesuffix(" clip").split(", ") for text in decided[:-1]]
    script = [{"done": False, "clip": clip, "skill": skill} for skill, clip in pairs] + [DONE]
    with serve(*map(answer, script)) as (url, requests):
        result = thread.json(
            "route",
            "--endpoint",
            url,
            "--model",
            'a"b',
            "--setting",
            "clips",
            "--multi-turn",
            **KEYED,
        )
    assert result["decisions"] == decided
    last = requests[-1]
    assert (last["path"], last["key"], last["model"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        'a"b',
    )
    assert last["temperature"] == 0
    assert last["response_format"]["json_schema"]["schema"]["required"] == list(DONE)
    earlier = [json.loads(m["content"]) for m in last["messages"] if m["role"] == "assistant"]
    assert earlier == script[:-1]
    for request in requests:
        *images, question = request["messages"][-1]["content"]
        files = [
            base64.b64decode(image["image_url"]["url"].split(",")[1], validate=True)
            for image in images
        ]
        assert [Image.open(io.BytesIO(file)).convert("RGB").size for file in files] == [
            (512, 256)
        ] * 4
        assert "is stiff" in question["text"] and all(
            file.endswith(b"IEND\xaeB`\x82") for file in files
        )


BAD_REPLIES = [
    ((500, '{"error": {"message": "out of memory"}}'), 2, "HTTP 500: out of memory"),
    ((429, ""), 2, "HTTP 429"),
    ((401, f"\x1b[2Jwrong key {KEY}"), 1, "wrong key ***"),
    ((400, '{"error": {"message": "no such model"}}'), 2, "HTTP 400: no such model"),
    ((307, ""), 1, "HTTP 307"),
    (None, 2, "Timeout"),
    ((200, "<html>"), 2, "not a decision: <html>"),
    ((200, "[" * 100_000), 2, "not a decision"),
    ((200, " " * 2_000_000), 2, "over 1 MiB"),
    (answer(json.dumps(DONE) + " or not"), 2, "not a decision"),
    (answer(DONE | {"done": "true"}), 2, "not a decision"),
    (answer(DONE | {"skill": "cut"}), 2, "not a decision"),
    (answer(DONE | {"clip": "red green"}), 2, "not a decision"),
    (answer(DONE | {"why": ""}), 2, "not a decision"),
]


def test_a_bad_reply_is_retried_and_then_named(thread):
    def ask(reply):
        flags = ("--retries", 1, "--timeout", 0.5 if reply is None else 60)
        with serve(reply) as (url, requests):
            return requests, thread("route", "--endpoint", url, *flags, code=1, **KEYED)

    # They spend their time in the pause before a retry.
    with ThreadPoolExecutor(5) as pool:
        results = pool.map(ask, [reply for reply, _, _ in BAD_REPLIES])
    for (reply, tries, words), (requests, done) in zip(BAD_REPLIES, results, strict=True):
        assert len(requests) == tries and words in done.stderr, str(reply)[:80]
        assert KEY not in done.stdout + done.stderr and "\x1b" not in done.stderr


def test_a_passing_failure_is_got_over(thread):
    with serve((503, ""), answer("hm"), answer(DONE)) as (url, requests):
        assert thread.json("route", "--endpoint", url, code=3)["status"] == "stopped_early"
    assert len(requests) == 3 and requests[0]["key"] is None


def test_a_reasoning_model_is_asked_only_what_it_accepts(thread):
    script = iter([DONE | {"done": False}, DONE])

    def reason(request):
        refused = {"max_tokens", "temperature"} & set(request)
        return (400, '{"error": {"message": "Unsupported"}}') if refused else answer(next(script))

    with serve(reason) as (url, requests):
        result = thread.json("route", "--endpoint", url, "--retries", 0, code=3)
    assert result["status"] == "stopped_early"
    assert ["temperature" in request for request in requests] == [True, False, False]
    assert [message["role"] for message in requests[-1]["messages"]] == ["system", "user"]


def test_a_key_is_not_sent_in_the_clear(thread):
    with serve(answer(DONE)) as (url, requests):
        # The same server, by a name that is not known to be this machine's.
        result = thread.json(
            "route", "--endpoint", url.replace("127.0.0.1", "[::ffff:127.0.0.1]"), code=2, **KEYED
        )
    assert "in the clear" in result["message"] and not requests
    assert "http" in thread.json("route", "--endpoint", "file:///none", code=2)["message"]


@pytest.mark.skipif("THREAD_TEST_ENDPOINT" not in os.environ, reason="see docs/routing.md")
@pytest.mark.parametrize("turns", [(), ("--multi-turn",)])
def test_a_real_server_keeps_to_the_schema(thread, turns):
    result = thread.json(
        "route", "--endpoint", os.environ["THREAD_TEST_ENDPOINT"], "--retries", 0, *turns, code=3
    )
    assert result["decisions"]
