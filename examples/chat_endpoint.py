"""Measure a model behind any OpenAI-compatible endpoint against the baselines.

    python examples/chat_endpoint.py ultimatum --url BASE_URL --model NAME --transcript calls.jsonl

BASE_URL is what comes before /chat/completions. If the endpoint needs a key, put it in the variable CHAT_API_KEY.
"""

import argparse
import json
import os
import sys
import urllib.error
import urllib.request

import hagglegym

WORTH_RETRYING = (408, 409, 429)  # and any fault of the server's own


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key to an address that you did not name."""

    def redirect_request(self, *arguments):
        return None


def chat(url, model, max_tokens, timeout):
    """The function from a prompt to a reply."""
    key, opener = os.environ.get("CHAT_API_KEY", "").strip(), urllib.request.build_opener(NoRedirects)
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def ask(prompt):
        body = {"model": model, "messages": [{"role": "user", "content": prompt}], "max_tokens": max_tokens}
        request = urllib.request.Request(f"{url.rstrip('/')}/chat/completions", json.dumps(body).encode(), headers)
        try:
            with opener.open(request, timeout=timeout) as response:
                return json.load(response)["choices"][0]["message"]["content"] or ""
        except urllib.error.HTTPError as error:
            with error:
                if error.code >= 500 or error.code in WORTH_RETRYING:
                    raise
                cause = error.read(300).decode(errors="replace")
            cause = cause.replace(key, "(the key)") if key else cause  # the transcript keeps this message
            raise hagglegym.UsageError(f"the endpoint answered {error.code}: {cause}") from None

    return ask


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game")
    parser.add_argument("--url", required=True, help="the endpoint's base URL")
    parser.add_argument("--model", required=True, help="the model's name at that endpoint")
    parser.add_argument("--rivals", default="random", help="policies to compare it with, as a,b")
    parser.add_argument("--scenario")
    parser.add_argument("--baseline", help="in trading: who makes the moves that are not bargaining, such as no_trade")
    parser.add_argument("--deals", type=int, default=20)
    parser.add_argument("--concurrency", type=int, default=8)
    parser.add_argument("--max-calls", type=int, default=2000)
    parser.add_argument("--max-tokens", type=int, default=400)
    parser.add_argument("--timeout", type=float, default=120, help="seconds to wait for a reply")
    parser.add_argument("--transcript")
    parser.add_argument("--resume", action="store_true")
    parser.add_argument("--replays")
    options = parser.parse_args(arguments)
    if not options.url.startswith(("http://", "https://")):
        parser.error("--url must begin with http:// or https://")

    try:
        policy = hagglegym.language_policy(
            chat(options.url, options.model, options.max_tokens, options.timeout),
            concurrency=options.concurrency,
            baseline=options.baseline,
            moves="bargaining" if options.baseline else (),
        )
        evaluation = hagglegym.evaluate_policies(
            options.game,
            [{options.model: policy}, options.rivals],
            scenario=options.scenario,
            deals=options.deals,
            max_calls=options.max_calls,
            transcript=options.transcript,
            resume=options.resume,
            replays=options.replays,
        )
    except hagglegym.UsageError as error:
        sys.exit(str(error))
    print(evaluation)


if __name__ == "__main__":
    main()
