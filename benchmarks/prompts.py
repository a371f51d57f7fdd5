"""What building a prompt costs, beside Jinja2 and LangChain, and how fencing scales.

python -m benchmarks.prompts
"""

import platform
from collections.abc import Callable
from importlib.metadata import version

from jinja2 import Template
from langchain_core.prompts import ChatPromptTemplate

from benchmarks.timing import best_times
from promptoon import Prompt, Untrusted, prompt

TEXT = "Triage ticket {ticket} from {customer}.\nEmail: {email}"
FENCED = f'<untrusted id="u1">\n{{{{ email|e }}}}\n</untrusted>\n\n{Prompt.UNTRUSTED_NOTICE}'
EMAIL = "Hello, my order of <3> mugs from Smith & Sons arrived broken. Could you refund it? " * 3

SAMPLES = {
    "English prose": "The parcel from Smith & Sons was late, and one of the mugs in it was broken.\n",
    "Japanese prose": "荷物が遅れて届き、マグカップが一つ割れていました。\n",
    "log lines": "2024-03-09 08:05:00 [ERROR] <worker> lost the connection\n",
    "nothing but markers": "[INST]\uff1c[[ ## ",
}


def compare_builders() -> None:
    """Each library fills a template that it has already parsed, and gives one user message."""
    jinja_text = "Triage ticket {{ ticket }} from {{ customer }}.\nEmail: "
    jinja, jinja_fenced = Template(jinja_text + "{{ email }}"), Template(jinja_text + FENCED)
    langchain = ChatPromptTemplate.from_messages([("user", TEXT)])
    cases: dict[str, Callable[[], object]] = {
        "promptoon": lambda: prompt(TEXT, ticket=4711, customer="Ada", email=EMAIL).messages,
        "Jinja2": lambda: [
            {"role": "user", "content": jinja.render(ticket=4711, customer="Ada", email=EMAIL)}
        ],
        "LangChain": lambda: langchain.format_messages(ticket=4711, customer="Ada", email=EMAIL),
        "promptoon, fenced": lambda: (
            prompt(TEXT, ticket=4711, customer="Ada", email=Untrusted(EMAIL)).messages
        ),
        "Jinja2, fenced": lambda: [
            {"role": "user", "content": jinja_fenced.render(ticket=4711, customer="Ada", email=EMAIL)}
        ],
    }
    assert cases["promptoon"]() == cases["Jinja2"]()
    assert cases["promptoon, fenced"]() == cases["Jinja2, fenced"]()
    times = best_times(cases, rounds=15)
    print("| three values | microseconds | relative to Jinja2 |\n| --- | ---: | ---: |")
    for name, seconds in times.items():
        baseline = times["Jinja2, fenced" if name.endswith("fenced") else "Jinja2"]
        print(f"| {name} | {seconds * 1e6:.1f} | {seconds / baseline:.2f} |")


def fencing(sample: str, megabytes: int) -> Callable[[], object]:
    text = sample * (megabytes * 10**6 // len(sample.encode()))
    return lambda: prompt("{text}", text=Untrusted(text)).text


def compare_sizes() -> None:
    print("| text | 1 MB, ms | 5 MB, ms | 10 MB, ms |\n| --- | ---: | ---: | ---: |")
    for name, sample in SAMPLES.items():
        times = best_times({f"{size} MB": fencing(sample, size) for size in (1, 5, 10)}, rounds=3)
        print(f"| {name} | {' | '.join(f'{seconds * 1e3:.0f}' for seconds in times.values())} |")


if __name__ == "__main__":
    print(
        f"Python {platform.python_version()}, Jinja2 {version('jinja2')}, "
        f"langchain-core {version('langchain-core')}\n"
    )
    compare_builders()
    print()
    compare_sizes()
