import pickle
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from datetime import date
from enum import Enum
from typing import Annotated, Any, Final, Generic, Literal, NamedTuple, NewType, TypeVar

import pytest
from pydantic import AwareDatetime, BaseModel, Field, SecretStr
from typing_extensions import NotRequired, TypeAliasType, TypedDict

from promptoon import Prompt, Promptable, PromptError, PromptTemplate, Untrusted, prompt, register_renderer

T = TypeVar("T")


class Client:
    pass


class Level(Enum):
    LOW = 1


class Custom(Generic[T]):
    def __prompt__(self) -> str:
        return "custom"


@dataclass
class Triage:
    ticket: int
    email: Untrusted[str]


class TriageTuple(NamedTuple):
    ticket: int
    email: "Untrusted[str] | None"


class TriageModel(BaseModel):
    ticket: int
    email: Untrusted[str]


@dataclass
class Tree:
    children: "list[Tree]"
    date: "date | None" = None
    client: Client | None = field(default=None, repr=False)


class Account(BaseModel, arbitrary_types_allowed=True):
    seen: AwareDatetime
    key: SecretStr
    client: Client = Field(exclude=True)


class Job(NamedTuple):
    client: "Client"


class Link(TypedDict):
    client: NotRequired[Client]


class Box(BaseModel, Generic[T]):
    item: T


Nested = TypeAliasType("Nested", "int | list[Nested]")
Clients = TypeAliasType("Clients", "list[Client]")


def template_of(record: Any) -> PromptTemplate[Any]:
    def show(p: Any) -> Prompt:
        return prompt("{ticket}: {email}", ticket=p.ticket, email=p.email)

    show.__annotations__["p"] = record
    return PromptTemplate(show)


@pytest.mark.parametrize("record", [Triage, TriageTuple, TriageModel])
def test_template_takes_any_kind_of_record(record: Any) -> None:
    email = Untrusted("a")
    assert template_of(record)(record(ticket=1, email=email)) == prompt("1: {email}", email=email)


@PromptTemplate
def triage(p: Triage) -> Prompt:
    """Sorts mail."""
    return prompt("{p}", p=p)


def test_decorated_function_keeps_its_name_and_docstring_and_can_be_pickled() -> None:
    assert pickle.loads(pickle.dumps(triage)) is triage
    assert (repr(triage), triage.__doc__) == ("PromptTemplate(triage)", "Sorts mail.")


@pytest.mark.parametrize(
    "declared",
    [
        *(
            str,
            Any,
            T,
            Level,
            date,
            Prompt,
            Promptable,
            Custom[Client],
            Tree,
            Account,
            Box[int],
            Nested,
            list,
        ),
        *(int | None, Literal["a", Level.LOW], NewType("Id", int), Annotated[int, Client()]),
        *(tuple[int, ...], Mapping[str, Sequence[frozenset[float]]], Untrusted[list[Triage]]),
    ],
)
def test_renderable_field_is_accepted(declared: Any) -> None:
    template_of(make_dataclass("Input", [("x", declared)]))


@pytest.mark.parametrize(
    ("declared", "culprit"),
    [
        (Client, "x holds a Client"),
        (object, "x holds a object"),
        (bytes | None, "x holds a bytes"),
        (Literal[b"a"], "x holds a bytes"),
        (dict[str, list[Client]], "x holds a Client"),
        (Untrusted[Client], "x holds a Client"),
        (Annotated[Client, "note"], "x holds a Client"),
        (NewType("Special", Client), "x holds a Client"),
        (TypeVar("Bound", bound=Client), "x holds a Client"),
        (Clients, "x holds a Client"),
        (Callable[[], str], "x holds a Callable"),
        (Iterable[str], "x holds a Iterable"),
        (list[Job], "x.client holds a Client"),
        (Link, "x.client holds a Client"),
        (Box[bytes], "x.item holds a bytes"),
    ],
)
def test_field_with_no_renderer_is_named_at_definition(declared: Any, culprit: str) -> None:
    with pytest.raises(PromptError, match=re.escape(f"Field Input.{culprit}")):
        template_of(make_dataclass("Input", [("x", declared)]))


def test_type_arguments_and_qualifiers_are_looked_into() -> None:
    @dataclass
    class Holder(Generic[T]):
        item: T

    @dataclass
    class Fixed:
        raw: "Final[bytes]" = b""

    template_of(Holder[int])
    with pytest.raises(PromptError, match=r"Holder\[...\] holds a Client"):
        template_of(Holder[Client])
    with pytest.raises(PromptError, match=r"Fixed\.raw holds a bytes"):
        template_of(Fixed)


def test_registered_class_is_renderable() -> None:
    class Theirs:
        pass

    register_renderer(Theirs, lambda _: "theirs")
    template_of(make_dataclass("Input", [("x", Theirs)]))


def test_forward_references_wait_for_first_use(monkeypatch: pytest.MonkeyPatch) -> None:
    @dataclass
    class Early:
        x: "Later | None"  # noqa: F821

    of_early, of_later = template_of(Early), template_of("LaterJob")
    monkeypatch.setattr(sys.modules[__name__], "Later", Client, raising=False)
    monkeypatch.setitem(globals(), "LaterJob", Job)
    with pytest.raises(PromptError, match=r"Early\.x holds a Client"):
        of_early(Early(None))
    with pytest.raises(PromptError, match=r"Job\.client holds a Client"):
        of_later(Job(Client()))


@pytest.mark.parametrize("pending", ["Undefined", "builtins.Undefined", "int.Undefined", "int[str]"])
def test_forward_reference_does_not_hide_other_fields(pending: str) -> None:
    with pytest.raises(PromptError, match=r"Input\.b holds a Client"):
        template_of(make_dataclass("Input", [("a", pending), ("b", Client)]))


def test_names_that_never_resolve_leave_the_check_to_rendering() -> None:
    local = make_dataclass("Local", [("ticket", "Undefined"), ("email", str)])
    template = template_of("Local")
    assert template(local(1, "a")).text == "1: a"
    with pytest.raises(PromptError, match="Client at ticket"):
        template(local(Client(), "a"))


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_unquoted_forward_references_wait_too() -> None:
    class Early(NamedTuple):
        x: Undefined  # noqa: F821

    @PromptTemplate
    def first(p: Early) -> Prompt:
        return prompt("{x}", x=p.x)

    @PromptTemplate
    def second(p: Undefined) -> Prompt:  # noqa: F821
        return prompt("{x}", x=p.x)

    assert first(Early(1)) == second(Early(1))


def test_lambda_is_checked_by_its_type_argument_or_at_first_use() -> None:
    assert PromptTemplate[Triage](lambda p: prompt("{n}", n=p.ticket))(Triage(1, Untrusted("a"))).text == "1"
    with pytest.raises(PromptError, match=r"Job\.client"):
        PromptTemplate[Job](lambda p: prompt("a"))
    with pytest.raises(PromptError, match=r"Job\.client"):
        PromptTemplate(lambda p: prompt("a"))(Job(Client()))


@pytest.mark.parametrize("function", [lambda: None, lambda a, b: None, lambda *a: None, lambda *, a: None])
def test_function_takes_one_parameter(function: Any) -> None:
    with pytest.raises(PromptError, match="exactly one dataclass"):
        PromptTemplate(function)


@pytest.mark.parametrize("declared", [str, dict[str, int], Link, Triage | None])
def test_parameter_is_a_record(declared: Any) -> None:
    with pytest.raises(PromptError, match="must take one dataclass"):
        template_of(declared)


def test_argument_and_result_are_checked() -> None:
    with pytest.raises(PromptError, match="takes a Triage, found TriageTuple"):
        template_of(Triage)(TriageTuple(1, None))
    with pytest.raises(PromptError, match="must return a Prompt, found str"):
        PromptTemplate(lambda p: "text")(Tree([]))


@pytest.mark.parametrize("record", [Triage, TriageTuple, TriageModel.model_construct])
def test_plain_value_in_an_untrusted_field_is_refused(record: Any) -> None:
    argument = record(ticket=1, email="text")
    with pytest.raises(PromptError, match="email is declared Untrusted but holds a plain str"):
        template_of(type(argument))(argument)


class Mail(TypedDict):
    body: NotRequired[Untrusted[str]]


@pytest.mark.parametrize(
    ("declared", "holding", "path"),
    [
        (list[Untrusted[str]], lambda x: [Untrusted("a"), x], "it[1]"),
        (Sequence[Untrusted[str] | None] | None, lambda x: (None, x), "it[1]"),
        (tuple[str, Untrusted[str]], lambda x: ("a", x), "it[1]"),
        (tuple[Untrusted[str], ...], lambda x: (Untrusted("a"), x), "it[1]"),
        (dict[str, Untrusted[str]], lambda x: {"k": x}, "it[...]"),
        (dict[Untrusted[str], str], lambda x: {x: "v"}, "it[...]"),
        (list[Triage], lambda x: [Triage(1, x)], "it[0].email"),
        (Triage | int, lambda x: Triage(1, x), "it.email"),
        (TypeAliasType("Bodies", list[Untrusted[str]]), lambda x: [x], "it[0]"),
        (Mail, lambda x: {"body": x}, "it.body"),
    ],
)
def test_plain_value_is_refused_at_any_depth(declared: Any, holding: Any, path: str) -> None:
    record = make_dataclass("Input", [("it", declared)])
    template = PromptTemplate(lambda p: prompt("{it}", it=p.it))
    assert "\ntext\n</untrusted>" in template(record(holding(Untrusted("text")))).text
    with pytest.raises(PromptError, match=re.escape(f"Input.{path} is declared Untrusted")):
        template(record(holding("text")))


def test_plain_value_is_accepted_where_the_type_allows_one() -> None:
    record = make_dataclass("Input", [("it", list[Untrusted[str] | str])])
    assert PromptTemplate(lambda p: prompt("{it}", it=p.it))(record(["a"])).text == '["a"]'


def test_very_deep_argument_is_a_prompt_error() -> None:
    tree = Tree([])
    for _ in range(sys.getrecursionlimit()):
        tree = Tree([tree])
    with pytest.raises(PromptError, match="nested too deeply"):
        template_of(Tree)(tree)


def test_cyclic_argument_is_left_to_rendering() -> None:
    tree = Tree([])
    tree.children.append(tree)
    with pytest.raises(PromptError, match="contains itself"):
        PromptTemplate(lambda p: prompt("{p}", p=p))(tree)


def test_a_call_does_not_read_what_is_hidden_or_lazy() -> None:
    @dataclass
    class Input:
        ids: range
        cache: object = field(repr=False)

    template = PromptTemplate(lambda p: prompt("{n}", n=p.ids[-1]))
    assert template(Input(range(10**15), [Triage(1, "plain")])).text == "9" * 15
