"""The examples in docs/api.md, as they stand there and in their order."""

import json
import re

from django.conf import settings

GUIDE = (settings.BASE_DIR / "docs/api.md").read_text(encoding="utf-8")
EXAMPLE = re.compile(r"(\w+) (\S+)\n(?:([\w-]+): (.+)\n)?((?s:.*?))\n(\d{3}) (.+)\n")


def part_of(answer, shown):
    """As much of the answer as the guide shows."""
    if isinstance(shown, dict) and isinstance(answer, dict):
        return {name: part_of(answer[name], shown[name]) for name in shown}
    if isinstance(shown, list) and len(shown) == len(answer):
        return list(map(part_of, answer, shown))
    return answer


def test_every_example(office, admin):
    examples = re.findall(r"```http\n(.*?)```", GUIDE, re.DOTALL)
    assert len(examples) > 10
    routine = 1
    for example in examples:
        # PostgreSQL does not hand out the ids of earlier tests again.
        example = re.sub(r'(routines/|routine=|"routines": \[)1\b', rf"\g<1>{routine}", example)
        method, path, header, value, body, status, shown = EXAMPLE.fullmatch(example).groups()
        headers = {header: value} if header else {}
        answer = admin.send(method.lower(), path, json.loads(body or "null"), int(status), headers=headers)
        if (method, path) == ("POST", "routines/"):
            routine, answer["id"] = answer["id"], 1
        assert part_of(answer, json.loads(shown)) == json.loads(shown), example
