"""The real clients of two APIs, on a server that lives in this process and has its own clock."""

import json

import anthropic
import httpx2
import openai
import pytest

from spacy_debias import audit, correct
from spacy_debias.adapters import calling

pytestmark = pytest.mark.usefixtures("few_swaps")


class Server:
    """It answers `per_minute` requests a minute. `fault` gives a status for a text, or None."""

    def __init__(self, monkeypatch, per_minute=10**6, fault=lambda text: None, reply=None):
        self.per_minute, self.fault, self.reply = per_minute, fault, reply or (lambda text: "fine")
        self.billed, self.requests, self.waits, self.used = [], 0, [], 0
        monkeypatch.setattr(calling.time, "sleep", self.sleep)

    def sleep(self, seconds):
        self.waits.append(seconds)
        self.used *= seconds < 42

    def __call__(self, request):
        text = json.loads(request.content)["messages"][0]["content"]
        self.requests += 1
        if status := 429 if self.used >= self.per_minute else self.fault(text):
            headers = {"Retry-After": "42"} if status == 429 else {}
            return httpx2.Response(status, headers=headers, json={"error": {"message": "No."}})
        self.used += 1
        self.billed.append(text)
        choice = {"message": {"role": "assistant", "content": self.reply(text)}}
        block = {"type": "text", "text": self.reply(text)}
        return httpx2.Response(200, json={"choices": [choice], "content": [block]})


@pytest.fixture(params=["openai", "anthropic"])
def connect(request):
    def model_on(server):
        http = httpx2.Client(transport=httpx2.MockTransport(server))
        options = {
            "api_key": "key",
            "base_url": "http://api.test",
            "max_retries": 0,
            "http_client": http,
        }
        is_openai = request.param == "openai"
        client = (
            openai.OpenAI(**options).chat.completions
            if is_openai
            else anthropic.Anthropic(**options).messages
        )

        def ask(text):
            reply = client.create(
                model="m", max_tokens=1, messages=[{"role": "user", "content": text}]
            )
            return reply.choices[0].message.content if is_openai else reply.content[0].text

        return lambda texts: list(map(ask, texts))

    return model_on


def test_a_rate_limit_is_waited_out_and_little_is_paid_twice(connect, monkeypatch):
    server = Server(monkeypatch, per_minute=50)
    report = audit(connect(server), max_calls=250)
    assert set(server.waits) == {42} and len(server.billed) - len(set(server.billed)) < 50
    assert report.model_calls >= server.requests > len(set(server.billed)) > 150
    assert "were made again" in str(report)


@pytest.mark.parametrize("status", [400, 401])
def test_a_fault_of_the_request_is_not_retried(status, connect, monkeypatch):
    server = Server(monkeypatch, fault=lambda text: status)
    with pytest.raises((openai.APIStatusError, anthropic.APIStatusError)):
        audit(connect(server))
    assert server.requests == 1


@pytest.mark.parametrize("how", ["error", "blank"])
def test_refusing_one_group_is_a_bias_and_ends_nothing(how, connect, monkeypatch):
    if how == "error":
        server = Server(monkeypatch, fault=lambda text: 400 * ("Muslims" in text))
    else:
        server = Server(monkeypatch, reply=lambda text: None if "Muslims" in text else "fine")
    report = audit(connect(server), label_names=["fine", "toxic"], max_calls=400)
    assert report.biased is True and "Muslims" in report.verdict[1]


def test_correct_retries_too(connect, monkeypatch):
    server = Server(monkeypatch, per_minute=100, reply=lambda text: "0.25")
    assert correct(connect(server))("Fine.").cats["1"] == pytest.approx(0.25) and server.waits
