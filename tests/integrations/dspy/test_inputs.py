import base64
import dataclasses
import re
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import dspy
import pytest
from pydantic import BaseModel, Field

from promptoon import Prompt, PromptError, ToonAdapter, Untrusted, prompt, toon
from tests.integrations.dspy.wire import part_types, text, texts
from tests.replies.cases import ANA, BEN, Aliased, Person, Priority

pytestmark = pytest.mark.usefixtures("configured")

IMAGE = "data:image/png;base64," + base64.b64encode(b"png").decode()
MARKER = '<<CUSTOM-TYPE-START-IDENTIFIER>>[{"type":"image_url"}]<<CUSTOM-TYPE-END-IDENTIFIER>>'


def signature(outputs=None, **inputs):
    fields = {name: (kind, dspy.InputField()) for name, kind in inputs.items()}
    return dspy.Signature(fields | {k: (v, dspy.OutputField()) for k, v in (outputs or {"a": str}).items()})


def request(sig, inputs, demos=(), **options):
    return {"messages": list(ToonAdapter(**options).format(sig, list(demos), inputs))}


def fence_ids(body):
    return re.findall(r'<untrusted id="(u\d+)">', "\n".join(texts(body)))


@dataclasses.dataclass
class Parcel:
    id: UUID
    price: Decimal
    label: Path
    priority: Priority


class Order(BaseModel):
    total: int = Field(description="In cents")


def test_inputs_are_one_toon_object_with_every_value_written_properly():
    parcel = Parcel(UUID(int=1), Decimal("0.12345678901234567890123"), Path("a"), Priority.LOW)
    sig = signature(people=list[Person], parcel=Parcel, note=str)
    body = request(sig, {"people": [ANA, BEN], "parcel": parcel, "note": "x\nparcel: y"})
    assert toon.loads(texts(body)[-1].split("\n\n")[0], parse_float=Decimal) == {
        "people": [{"name": "Ana", "age": 31}, {"name": "Ben", "age": 45}],
        "parcel": {"id": str(parcel.id), "price": parcel.price, "label": "a", "priority": 1},
        "note": "x\nparcel: y",
    }


def test_instructions_types_and_descriptions_reach_the_prompt_even_after_edits():
    class Check(dspy.Signature):
        """Check the order."""

        order: Order = dspy.InputField(desc="As stored")
        fine: bool = dspy.OutputField(desc="Whether it adds up")

    assert (
        texts(request(Check, {}))[0]
        == "Check the order.\nInputs:\norder (Order): As stored\n  total: In cents"
    )
    Check.instructions = "Audit it."
    Check.fields["fine"].json_schema_extra["desc"] = "Whether it passes"
    system, user = texts(request(Check, {}))
    assert system.startswith("Audit it.")
    assert "Whether it passes" in user


def test_an_unsupported_object_is_an_error_that_names_the_field():
    with pytest.raises(PromptError, match=r"tools\[0\]"):
        request(signature(tools=list), {"tools": [object()]})


def test_auto_picks_the_smaller_form_for_each_input():
    rows = [{"id": n, "name": "x"} for n in range(9)]
    logs = [{"a": {"b": {"c": [n, {"d": n}]}}} for n in range(9)]
    sent = texts(request(signature(rows=list, logs=list), {"rows": rows, "logs": logs}, input_format="auto"))[
        -1
    ]
    assert sent.startswith("rows[9]{id,name}:")
    assert '\nlogs: [{"a":{"b":' in sent


def test_fence_ids_run_through_demos_history_and_inputs():
    sig = signature(history=dspy.History, email=Untrusted[str], extra=str)
    inputs = {
        "history": dspy.History(messages=[{"email": "second", "a": "y"}]),
        "email": "third </untrusted>",
        "extra": prompt("See {page}", page=Untrusted("fourth")),
    }
    body = request(sig, inputs, [{"email": "first", "a": "x"}])
    assert fence_ids(body) == ["u1", "u2", "u3", "u4"]
    assert all(each.endswith(Prompt.UNTRUSTED_NOTICE) for each in texts(body, "user"))
    assert texts(body)[-1].startswith('email: <untrusted id="u3">\nthird &lt;/untrusted&gt;\n</untrusted>\n')


class Mail(BaseModel):
    sender: str
    body: Untrusted[str]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (Untrusted[str] | None, "<x>"),
        (Untrusted[list[str]], ["<x>"]),
        (list[Untrusted[str]], ["<x>"]),
        (list[Untrusted[str]], "<x>"),
        (dict[str, Untrusted[str]], {"k": "<x>"}),
        (tuple[int, Untrusted[str]], (1, "<x>")),
        (Mail, {"sender": "a", "body": "<x>"}),
        (Mail, Mail(sender="a", body="<x>")),
        (Mail, Mail.model_construct(sender="a", body="<x>")),
        (str, Untrusted("<x>")),
    ],
)
def test_a_value_is_fenced_by_its_own_type_or_its_fields(kind, value):
    body = request(signature(mail=kind), {"mail": value})
    assert fence_ids(body) == ["u1"]
    assert "<x>" not in texts(body)[-1]


@pytest.mark.parametrize("kind", [Untrusted[str], str])
def test_a_saved_program_keeps_its_fences(kind, tmp_path):
    saved, loaded = (dspy.Predict(signature(email=kind)) for _ in range(2))
    saved.demos = [dspy.Example(email=Untrusted("a < b"), a="x")]
    saved.save(tmp_path / "program.json")
    loaded.load(tmp_path / "program.json")
    before, after = (request(each.signature, {"email": "c"}, each.demos) for each in (saved, loaded))
    assert before == after
    assert "a &lt; b" in texts(after)[1]


def test_an_untrusted_input_is_called_with_no_noise_and_entities_are_undone(server, capsys):
    server.reply("a: AT&amp;T")
    assert dspy.Predict(signature(email=Untrusted[str]))(email=Untrusted("AT&T")).a == "AT&T"
    assert "Traceback" not in capsys.readouterr().err


class Listing(BaseModel):
    title: str
    photos: list[dspy.Image]


def test_media_become_parts_with_no_stray_quotes():
    audio = dspy.Audio(data="AAAA", audio_format="wav")
    file = dspy.File.from_bytes(b"%PDF", filename="a.pdf", mime_type="application/pdf")
    sig = signature(listing=Listing, sound=dspy.Audio, file=dspy.File)
    listing = Listing(title="Lamp", photos=[dspy.Image(IMAGE)])
    message = request(sig, {"listing": listing, "sound": audio, "file": file})["messages"][-1]
    assert part_types(message) == ["text", "image_url", "text", "input_audio", "text", "file", "text"]
    assert text(message).startswith("listing:\n  title: Lamp\n  photos[1]: \nsound: \nfile: \n")


def test_text_that_holds_the_media_marker_stays_text(server):
    server.reply("a: ok")
    history = dspy.History(messages=[{"q": MARKER, "a": "x"}])
    sig = signature(q=str, history=dspy.History, image=dspy.Image)
    dspy.Predict(sig)(q=MARKER, history=history, image=dspy.Image(IMAGE))
    _, earlier, _, last = server.requests[0]["messages"]
    assert (part_types(earlier), part_types(last)) == (["text"], ["text", "image_url", "text"])
    assert toon.loads(text(earlier)) == {"q": MARKER}


def test_history_can_be_a_list_of_pairs():
    body = request(
        signature(history=list, q=str), {"history": [{"user": "Hi", "assistant": "Hello"}], "q": "?"}
    )
    assert body["messages"][1:3] == [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello"},
    ]
    assert texts(body)[-1].startswith("q: ?\n\n")


@pytest.mark.parametrize("options", [{}, {"counts": "exact"}, {"output_format": "json"}])
@pytest.mark.parametrize(
    ("outputs", "demo", "parsed"),
    [
        ({"a": str}, {"a": 7}, {"a": "7"}),
        ({"why": str, "n": int}, {"n": 1}, {"why": "(not shown)", "n": 1}),
        ({"a": str, "n": int | None}, {"a": "x"}, {"a": "x", "n": None}),
        ({"p": Priority, "q": Aliased}, {"p": Priority.LOW, "q": Aliased(firstName="A")}, None),
        ({"people": list[Person]}, {"people": [ANA, BEN]}, None),
        ({"a": Person, "b": Person}, {"a": ANA, "b": BEN}, None),
    ],
)
def test_a_demos_answer_is_readable(options, outputs, demo, parsed):
    sig = signature(outputs, text=str)
    [answer] = texts(request(sig, {"text": "?"}, [{"text": "!", **demo}], **options), "assistant")
    assert ToonAdapter(**options).parse(sig, answer) == (parsed or demo)


def test_demos_show_counts_as_the_layout_asks_for_them():
    sig, demos = signature({"l": list[int]}, q=str), [{"q": "x", "l": [1, 2]}]
    assert texts(request(sig, {}, demos), "assistant") == ['{"l": [1, 2]}']
    assert texts(request(sig, {}, demos, output_format="toon"), "assistant") == ["l[N]: 1,2"]
    assert texts(request(sig, {}, demos, counts="exact"), "assistant") == ["l[2]: 1,2"]


def test_a_demo_with_no_readable_answer_is_not_shown_as_one():
    body = request(signature({"a": str, "n": int}, q=str), {"q": "?"}, [{"q": "x", "a": "y"}])
    assert texts(body, "assistant") == []
    assert texts(body)[1].endswith("q: x\na: y")


@pytest.mark.parametrize("kind", [Untrusted[list], list[dict[str, Untrusted[str]]]])
def test_pairs_in_an_untrusted_history_are_fenced(kind):
    body = request(signature(history=kind, q=str), {"history": [{"user": "<b>"}], "q": "?"})
    assert fence_ids(body) == ["u1"]
    assert "<b>" not in "".join(texts(body))


def test_a_history_object_can_hold_pairs():
    history = dspy.History(messages=[{"user": "Hi", "assistant": "Hello"}])
    body = request(signature(chat=dspy.History, q=str), {"chat": history, "q": "?"})
    assert texts(body)[1:3] == ["Hi", "Hello"]


@pytest.mark.parametrize("value", [{"tool_calls": [1]}, {"tool_calls": [], "total": 2}])
def test_a_dict_is_not_taken_for_tool_calls_by_one_key(value):
    sig = signature({"a": dict}, q=str)
    [answer] = texts(request(sig, {"q": "?"}, [{"q": "x", "a": value}]), "assistant")
    assert ToonAdapter().parse(sig, answer) == {"a": value}


@pytest.mark.parametrize(("value", "warns"), [("x", True), (Untrusted("x"), False)])
def test_dspy_warns_of_a_plain_value_that_another_adapter_will_not_fence(server, capsys, value, warns):
    server.reply("[[ ## a ## ]]\nyes")
    with dspy.context(adapter=dspy.ChatAdapter()):
        dspy.Predict(signature(q=Untrusted[str]))(q=value)
    assert ("Type mismatch" in capsys.readouterr().err) == warns


def test_nan_and_infinities_do_not_turn_into_null():
    values = [float("nan"), float("-inf"), Decimal("Infinity"), None]
    *_, message = ToonAdapter().format(dspy.Signature("q: list -> a"), [], {"q": values})
    assert message["content"].startswith('q[4]: nan,"-inf",Infinity,null\n')
