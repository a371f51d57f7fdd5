"""Parts of scripted models that answer from the text that they are sent."""

import re


def fenced(messages):
    text = "\n".join(each["content"] for each in messages if each["role"] == "user")
    return re.findall(r'<untrusted id="u\d+">\n(.*?)\n</untrusted>', text, re.DOTALL)


def people(messages):
    return [
        {"name": name, "age": int(age)} for name, age in re.findall(r"(\w+) is (\d+)", fenced(messages)[0])
    ]
