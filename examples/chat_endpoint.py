"""Measure a model behind any OpenAI-compatible endpoint against the baselines. It needs `pip install openai`.

    python examples/chat_endpoint.py ultimatum --url BASE_URL --model NAME --transcript calls.jsonl

BASE_URL is what comes before /chat/completions. If the endpoint needs a key, put it in the variable CHAT_API_KEY.
"""

import argparse
import os
import sys

import openai

import hagglegym


def chat(url, model, max_tokens, timeout):
    """The function from a prompt to a reply."""
    key = os.environ.get("CHAT_API_KEY", "").strip()
    client = openai.OpenAI(
        base_url=url,
        # Left to itself, the client would send your OpenAI key and account to this endpoint, and follow it to others.
        api_key=key or "none",
        default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
        timeout=timeout,
        max_retries=5,  # it waits as long as Retry-After says
    )
    limit_name = "max_completion_tokens"  # some endpoints know only the older name, which others refuse

    def complete(prompt):
        nonlocal limit_name
        limit = {limit_name: max_tokens} if max_tokens else {}
        messages = [{"role": "user", "content": prompt}]
        try:
            completion = client.chat.completions.create(model=model, messages=messages, **limit)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if "max_completion_tokens" not in limit or "max_completion_tokens" not in str(error.body):
                raise
            limit_name = "max_tokens"
            return complete(prompt)
        if not getattr(completion, "choices", None):
            raise ConnectionError("the endpoint's answer holds no reply")
        if max_tokens and completion.usage and (completion.usage.completion_tokens or 0) > max_tokens:
            limit_name = "max_tokens"  # the newer name was ignored
        return completion.choices[0]

    def ask(prompt):
        try:
            choice = complete(prompt)
        except openai.APIError as error:  # the client has already tried again, where that could help
            cause = str(error).replace(key, "(the key)") if key else str(error)  # the transcript keeps this message
            raise hagglegym.UsageError(cause[:300]) from None
        reply = choice.message.content or ""
        if isinstance(reply, list):  # in parts, of which some may be reasoning
            reply = "".join(part["text"] for part in reply if part["type"] == "text")
        if choice.finish_reason in ("length", "model_length"):
            return hagglegym.CutOff(reply)
        if choice.finish_reason == "error":
            raise ConnectionError("the endpoint failed in the middle of its reply")
        return "" if choice.finish_reason == "content_filter" else reply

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
    parser.add_argument(
        "--max-tokens", type=int, help="for a reply with its reasoning; by default, the endpoint's limit"
    )
    parser.add_argument("--timeout", type=float, default=600, help="seconds to wait for a reply")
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
