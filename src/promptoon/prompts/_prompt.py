"""The immutable result of `prompt`, `system` and `assistant`."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Callable
from typing import Any, ClassVar, Final, TypedDict, final

from promptoon.prompts._errors import PromptError
from promptoon.prompts._fences import NOTICE, Fenced, Fences, Piece, merge, redact
from promptoon.prompts._parts import Part, Role, largest, shortened, slots_of, turns_of
from promptoon.prompts._sealed import Sealed, serialization
from promptoon.prompts._tokens import load_counter
from promptoon.prompts._untrusted import Untrusted, load, save
from promptoon.prompts.budgets import Kept, Slot, Trim, search

_SAVED_KEY: Final = "fenced_prompt"


class Message(TypedDict):
    """One chat message, as model SDKs take it."""

    role: Role
    content: str


@final
class Prompt(Sealed):
    """Messages whose values were rendered by rule and whose untrusted values are fenced.

    Build one with `prompt`, `system` or `assistant`, and append with `+`.

    >>> from promptoon import prompt, system
    >>> (system("Be brief.") + prompt("Add {n}.", n=[1, 2])).messages
    [{'role': 'system', 'content': 'Be brief.'}, {'role': 'user', 'content': 'Add [1, 2].'}]
    """

    __slots__ = ("_tree",)
    __toon_refuse__ = "a Prompt is not data: use its .text, or put it in another prompt"
    # Parts, or a pair of other prompts' trees. So `+` copies nothing, and a long sum is linear.
    _tree: tuple[Any, ...]

    empty: ClassVar[Prompt]
    """The prompt with no messages, which is the identity of `+`."""

    UNTRUSTED_NOTICE: ClassVar[str] = NOTICE
    """The last paragraph of every message that holds a fence."""

    def __init__(self, *parts: Part) -> None:
        for part in parts:
            if not isinstance(part, Part):
                raise TypeError("build a Prompt with prompt(), system() or assistant()")
        object.__setattr__(self, "_tree", parts)

    @property
    def parts(self) -> tuple[Part, ...]:
        """The filled templates. Their form is for the rest of promptoon, and may change."""
        tree = self._tree
        if tree and not isinstance(tree[0], Part):
            parts: list[Part] = []
            pending = [tree]
            while pending:
                tree = pending.pop()
                if isinstance(tree[0], Part):
                    parts += tree
                else:
                    pending += reversed(tree)
            tree = tuple(parts)
            object.__setattr__(self, "_tree", tree)
        return tree

    @property
    def messages(self) -> list[Message]:
        """One new message for each run of parts that share a role."""
        return write_messages(self, Fences())

    @property
    def text(self) -> str:
        """The messages' contents, joined by blank lines."""
        return "\n\n".join([message["content"] for message in self.messages])

    def to_message(self) -> Message:
        """The only message. It is a `PromptError` if there isn't exactly one, or it is blank."""
        messages = self.to_conversation()
        if len(messages) > 1:
            roles = ", ".join(message["role"] for message in messages)
            raise PromptError(
                f"Expected one message, found {len(messages)} ({roles}). Use to_conversation()."
            )
        return messages[0]

    def to_conversation(self) -> list[Message]:
        """The messages. It is a `PromptError` if there are none, or one is blank."""
        messages = self.messages
        if not messages:
            raise PromptError("The prompt has no messages.")
        for number, message in enumerate(messages, 1):
            if not message["content"].strip():
                raise PromptError(f"Message {number} ({message['role']}) is blank.")
        return messages

    def tokens(self, *, count: Callable[[str], int] | None = None) -> int:
        """The size of `.text`. By default `count` is tiktoken's, with the vocabulary `o200k_base`."""
        size = (count or load_counter())(self.text)
        if not hasattr(size, "__float__"):
            raise TypeError(f"count must return a number, found {type(size).__name__}: take its len()")
        return size

    def fit(self, limit: int, *, count: Callable[[str], int] | None = None) -> Prompt:
        """This prompt within `limit` tokens, with its `Trim` values shortened as far as that takes.

        Raises:
            PromptError: It is too long even without them.
        """
        count = count or load_counter()
        if (whole := self.tokens(count=count)) <= limit:
            return self

        def size_with(kept: Kept) -> int:
            return Prompt(*shortened(self.parts, kept)).tokens(count=count)

        kept, size = search(slots_of(self.parts), size_with, whole, limit)
        fitted = Prompt(*shortened(self.parts, kept)) if kept else self
        if size > limit:
            state = "even with every Trim emptied" if kept else "and holds no Trim that could be shortened"
            excess = f"The prompt is {size - limit:,} over its limit of {limit:,} tokens"
            raise PromptError(f"{excess}, {state}.{largest(fitted.parts, count)}")
        return fitted

    def strip_margin(self, margin: str = "|") -> Prompt:
        """Remove leading blanks and `margin` from each template line that has one. Values are untouched."""
        if not margin:
            raise PromptError("The margin can't be empty.")
        pattern = re.compile(rf"^[^\S\n]*{re.escape(margin)}", re.MULTILINE)
        return self._edit(lambda text: pattern.sub("", text), margin)

    def dedent(self) -> Prompt:
        """Remove each template's common indentation, as `textwrap.dedent` does. Values are untouched."""
        return self._edit(textwrap.dedent)

    def _edit(self, edit: Callable[[str], str], reserved: str = "") -> Prompt:
        """Apply `edit` to each template, with a character that it doesn't hold in place of each value."""
        parts = []
        for part in self.parts:
            used = set(reserved).union(*part.strings)
            hole = next(chr(code) for code in itertools.count(0xE000) if chr(code) not in used)
            parts.append(part._replace(strings=tuple(edit(hole.join(part.strings)).split(hole))))
        return Prompt(*parts)

    def _content(self) -> tuple[tuple[Role, tuple[Piece, ...]], ...]:
        return tuple((role, tuple(merge(pieces))) for role, pieces in turns_of(self.parts))

    def __radd__(self, other: Trim[Prompt]) -> Prompt:
        return _by_turns(other) + self if isinstance(other, Trim) else NotImplemented

    def __add__(self, other: Prompt | Trim[Prompt]) -> Prompt:
        if not isinstance(other, Prompt):
            return self + _by_turns(other) if isinstance(other, Trim) else NotImplemented
        if not (self._tree and other._tree):
            return self if self._tree else other
        joined = Prompt()
        object.__setattr__(joined, "_tree", (self._tree, other._tree))
        return joined

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Prompt):
            return NotImplemented
        return self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())

    def __str__(self) -> str:
        return self.text

    def _redacted(self) -> str:
        turns = [f"{role}: {redact(pieces)!r}" for role, pieces in turns_of(self.parts)]
        return f"Prompt({', '.join(turns)})"

    def __reduce__(self) -> tuple[type[Prompt], tuple[Part, ...]]:
        return Prompt, self.parts

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: Any) -> Any:
        """A Prompt validates only from a Prompt, so that no input can become a trusted one."""
        from pydantic_core import core_schema

        return core_schema.is_instance_schema(
            cls,
            serialization=serialization(cls, core_schema.any_schema(), handler),
            metadata={"pydantic_js_functions": [lambda *_: {"type": "string"}]},
        )

    @staticmethod
    def _dumped(value: object, dump: object, as_json: bool, alone: bool) -> object:
        if not isinstance(value, Prompt):
            return None
        if not as_json:
            return value
        return value.text if alone else _save(value)


Prompt.empty = Prompt()


def _by_turns(trim: Trim[Prompt]) -> Prompt:
    """A conversation whose turns may be left out. A turn is a user's message with the answers to it."""
    if not isinstance(trim.value, Prompt):
        raise TypeError(f"only a Trim of a Prompt can be added to one: pass {trim!r} to prompt() as a value")
    parts = trim.value.parts
    if any(part.turn for part in parts):
        raise PromptError("This conversation holds another that is under a Trim. Add them side by side.")
    is_dialogue = any(part.role == "assistant" for part in parts)
    turns: dict[int, int] = {}
    turn, before = -1, "assistant"
    for index, part in enumerate(parts):
        if part.role != "system":
            turn += turn < 0 or not is_dialogue or (before, part.role) == ("assistant", "user")
            turns[index], before = turn, part.role
    slot = Slot.of(trim, range(turn + 1), "turns" if is_dialogue else "parts", list)
    return Prompt(
        *(part._replace(turn=(slot, turns[at])) if at in turns else part for at, part in enumerate(parts))
    )


def write_messages(prompt: Prompt, fences: Fences, *, notice_first: bool = False) -> list[Message]:
    """The prompt's messages, fenced through `fences`, which can then restore what a reply copies.

    The notice ends each message that has a fence or, with `notice_first`, opens the first message.
    """
    messages: list[Message] = []
    for role, pieces in turns_of(prompt.parts):
        before = fences.count
        content = fences.write(pieces)
        ends_with_notice = fences.count > before and not notice_first
        messages.append({"role": role, "content": f"{content}\n\n{NOTICE}" if ends_with_notice else content})
    if notice_first and fences.count:
        messages[0]["content"] = f"{NOTICE}\n\n{messages[0]['content']}"
    return messages


def has_task_and_source(prompt: Prompt) -> bool:
    """Whether it opens with a system message, and has untrusted text after that."""
    (role, _), *later = turns_of(prompt.parts)
    return role == "system" and any(isinstance(piece, Fenced) for _, pieces in later for piece in pieces)


def _save(prompt: Prompt) -> object:
    """The JSON form of a prompt that is a value: its text, with any fences kept apart."""
    turns = turns_of(prompt.parts)
    pieces = merge(turns[0][1]) if len(turns) == 1 else []
    if len(pieces) < 2:
        return prompt.text
    return {_SAVED_KEY: [piece if isinstance(piece, str) else save(*piece) for piece in pieces]}


def revive(data: object) -> Any:
    """`data` as loaded from JSON, with the saved forms in it turned back into Untrusted and Prompt."""
    if (untrusted := load(data)) is not None:
        return Untrusted(revive(untrusted.value), escape=untrusted.escape)
    if type(data) is list:
        return [revive(item) for item in data]
    if type(data) is not dict:
        return data
    revived = {key: revive(value) for key, value in data.items()}
    if isinstance(items := revived.get(_SAVED_KEY), list):
        pieces = tuple(
            Fenced(item.value, item.escape) if isinstance(item, Untrusted) else item for item in items
        )
        if all(isinstance(piece.text if isinstance(piece, Fenced) else piece, str) for piece in pieces):
            prompt = Prompt(Part("user", ("", ""), (pieces,)))
            return prompt if _save(prompt) == data else revived
    return revived
