"""What the scripted server was sent."""


def text(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def texts(body, role=None):
    return [text(message) for message in body["messages"] if role in (None, message["role"])]


def part_types(message):
    return ["text"] if isinstance(message["content"], str) else [part["type"] for part in message["content"]]
