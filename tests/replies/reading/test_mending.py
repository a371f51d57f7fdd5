"""A refusal keeps its good rows, and the next reply need only mend the bad ones."""

import json
import pickle
from datetime import date

import pytest
from pydantic import BaseModel, Field, OnErrorOmit, create_model

from promptoon import ReplyError, ReplyFormat, prompt
from promptoon.replies import Style, form_for
from promptoon.testing import Reply, ScriptedModel
from tests.replies.cases import ANA, BEN, CHLOE, Person
from tests.replies.more_cases import Crowd, Team

HEADER = "[N]{name,age}:\n  "
FAULTY = HEADER + "Ana,31\n  Ben,old\n  Chloe,27"
DAN = Person(name="Dan", age=5)


def refusal(kind, text, earlier=None, reason=None):
    with pytest.raises(ReplyError) as caught:
        form_for(kind, Style()).read(text, reason, None, earlier)
    return caught.value


def mended(kind, *texts):
    """The value after each reply but the last was refused. A stream must give the same."""
    form, error = form_for(kind, Style()), None
    for text in texts[:-1]:
        error = pickle.loads(pickle.dumps(refusal(kind, text, error)))
    stream = form.stream(None, error)
    events = [event for char in texts[-1] for event in stream.feed(char)] + stream.flush()
    value = form.read(texts[-1], None, None, error).value
    assert [event.value for event in events if event.index is not None] == getattr(value, "people", value)
    return value


@pytest.mark.parametrize(
    ("text", "bad", "cause"),
    [
        (FAULTY, "Ben,old", "age: expected integer, got 'old'"),
        (FAULTY.replace("old", "-1"), "Ben,-1", "age: Input should be greater than or equal to 0"),
        (FAULTY.replace("old", "4,5"), "Ben,4,5", "write 2 values (name,age), not 3"),
        ("|name|age|\n|Ana|31|\n|Ben|\n|Chloe|27|", "|Ben|", "write 2 values"),
        ('[["Ana",31],["Ben",$45],["Chloe",27]]', '["Ben",$45]', "'$45' isn't a JSON value"),
        (
            '[{"name":"Ana","age":31},{"name":"Ben"},{"name":"Chloe","age":27}]',
            '{"name":"Ben"}',
            "missing age",
        ),
        ("- name: Ana\n  age: 31\n- name: Ben\n- name: Chloe\n  age: 27", '{"name": Ben}', "missing age"),
    ],
)
def test_a_refusal_holds_the_good_rows_and_each_bad_one(text, bad, cause):
    error = refusal(list[Person], text)
    [row] = error.bad_rows
    assert (error.rows, row.index, row.text) == ([ANA, CHLOE], 1, bad)
    assert row.cause.startswith(cause)
    request = form_for(list[Person], Style()).retry_request(error)
    assert bad in request and "Chloe" not in request
    assert mended(list[Person], text, HEADER + "Ben,45") == [ANA, BEN, CHLOE]


@pytest.mark.parametrize(
    "again",
    [
        "Sorry about that! Here it is:\n```\n[1]{name,age}:\n  Ben,45\n```",
        '[["Ben",45]]',
        '{"name": "Ben", "age": 45}',
        "Ben,45",
        "[3]{name,age}:\n  Ben,45",
        HEADER + "Ana,31\n  Ben,45",
        HEADER + "Ana,31\n  Ben,45\n  Chloe,27",
        '[{"age":31,"name":"Ana"},{"age":45,"name":"Ben"},{"age":27,"name":"Chloe"}]',
    ],
)
def test_a_row_is_mended_in_any_form_and_never_doubled(again):
    assert mended(list[Person], FAULTY, again) == [ANA, BEN, CHLOE]


@pytest.mark.parametrize(
    "rows",
    [
        "",
        "Ana,31",
        "Ana,31\n  Chloe,27",
        "Ben,45\n  Ben,46",
        "Ana,32\n  Ben,45",
        "Ana,32",
        "Ben,45\n  Ben,4\n  Dan,5",
    ],
)
def test_a_reply_that_would_lose_or_double_a_row_is_refused_and_the_rows_stay(rows):
    error = refusal(list[Person], HEADER + rows, refusal(list[Person], FAULTY))
    assert error.rows == [ANA, CHLOE]
    assert mended(list[Person], FAULTY, HEADER + rows, HEADER + "Ben,45") == [ANA, BEN, CHLOE]


class Count(BaseModel):
    city: str
    day: date
    n: int


def counts(rows, is_json):
    """Rows such as `Oslo,1,5;Oslo,2,x`, in which the second cell is a day of one month."""
    cells = [row.split(",") for row in rows.split(";")]
    cells = [[city, f"2024-01-0{day}" if day.isdigit() else day, *rest] for city, day, *rest in cells]
    lines = "".join(f"\n  {','.join(row)}" for row in cells)
    return json.dumps(cells) if is_json else "[N]{city,day,n}:" + lines


@pytest.mark.parametrize("is_json", [False, True])
@pytest.mark.parametrize(
    ("first", "again", "outcome"),
    [
        ("Oslo,1,5;Oslo,2,x", "Oslo,2,5", "Oslo,1,5;Oslo,2,5"),
        ("Oslo,1,5;Oslo,2,x;Oslo,3,y", "Oslo,3,8;Oslo,2,7", "Oslo,1,5;Oslo,2,7;Oslo,3,8"),
        ("Oslo,1,5;Rome,2,7;Oslo,2,x", "Oslo,2,7", "Oslo,1,5;Rome,2,7;Oslo,2,7"),
        ("Oslo,1,5;Rome,May,x", "Rome,1,5", "Oslo,1,5;Rome,1,5"),
        ("Oslo,1,5;Oslo,May 2,$7", "Oslo,2,7", "Oslo,1,5;Oslo,2,7"),
        ("Oslo,1,5;Rome,2,x", "Oslo,1,6;Rome,2,7", "Oslo,1,6;Rome,2,7"),
        ("Oslo,1,5;Rome,2,x", "Oslo,1,5;Rome,2,7;Lima,3,1", "Oslo,1,5;Rome,2,7;Lima,3,1"),
        ("Oslo,1,5;Oslo,2,x", "Oslo,1,5", None),
        ("Oslo,1,5;Oslo,2,x", "Oslo,1,6", None),
        ("Oslo,1,5;Oslo,2,x", "Oslo,1,5;Oslo,1,5", None),
        ("Oslo,1,5;Oslo,2,x", "Oslo,2,7;Oslo,3,8", None),
        ("Oslo,1,5;Oslo,2,x", "Oslo,1,5;Oslo,2,7;Oslo,2,7", None),
        ("Oslo,1,5;Oslo,2,x;Oslo,3,y", "Oslo,2,7;Oslo,2,7", None),
        ("Oslo,1,5;Rome,2,x", "Lima,3,7", None),
        ("Oslo,1,5;Rome,2,x;Bern,4,1", "Oslo,1,5;Bern,4,1;Lima,3,7", None),
    ],
)
def test_a_row_is_known_again_by_all_its_cells(first, again, outcome, is_json):
    kind, first, again = list[Count], counts(first, is_json), counts(again, is_json)
    if outcome:
        assert mended(kind, first, again) == ReplyFormat(kind).read(counts(outcome, is_json))
    else:
        assert "write exactly" in refusal(kind, again, refusal(kind, first)).cause


@pytest.mark.parametrize("row", ["Ben,45,Dan,5", "string,age"])
def test_the_whole_reply_is_asked_for_if_a_bad_row_is_two_or_none(row):
    error = refusal(list[Person], f"{HEADER}Ana,31\n  {row}")
    assert (error.rows, error.bad_rows[0].text) == ([ANA], row)
    assert "whole answer" in form_for(list[Person], Style()).retry_request(error)


def test_rows_are_mended_over_several_replies_and_in_any_order():
    first = FAULTY + "\n  Dan,five"
    assert mended(list[Person], first, HEADER + "Dan,5\n  Ben,45") == [ANA, BEN, CHLOE, DAN]
    replies = first, HEADER + "Ben,45\n  Dan,-5", "I'm sorry.", HEADER + "Dan,5"
    assert mended(list[Person], *replies) == [ANA, BEN, CHLOE, DAN]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_model_is_asked_for_the_bad_row_only(streamed):
    model = ScriptedModel(FAULTY, Reply(HEADER + "Ben,4", "error"), HEADER + "Ben,45", retries=2)
    arguments = prompt("List them."), list[Person]
    answer = [*model.stream(*arguments)][-1] if streamed else model.run(*arguments)
    assert answer.value == [ANA, BEN, CHLOE]
    assert all("only this row" in request[-1]["content"] for request in model.requests[1:])


def test_a_mended_row_may_equal_a_good_one():
    assert mended(list[Person], HEADER + "Ben,45\n  Ben,old", HEADER + "Ben,45") == [BEN, BEN]


def test_the_rows_outlast_a_reply_that_was_cut_off():
    first = refusal(list[Person], FAULTY)
    assert refusal(list[Person], HEADER + "Ben,4", first, "error").rows == [ANA, CHLOE]
    outside = ReplyError("the reply was cut off", reply="Ben")
    outside._earlier = (first,)
    assert form_for(list[Person], Style()).read(HEADER + "Ben,45", None, None, outside).value == [
        ANA,
        BEN,
        CHLOE,
    ]


@pytest.mark.parametrize("again", ["people{}Ben,45", "{}Ben,45", "title: Ops\npeople{}Ben,45\nsize: 3"])
def test_a_table_is_mended_inside_a_record(again):
    team = mended(Team, f"title: Ops\npeople{FAULTY}\nsize: 3", again.format(HEADER))
    assert team == Team(title="Ops", people=[ANA, BEN, CHLOE], size=3)
    assert mended(Crowd, FAULTY, HEADER + "Ben,45").people == team.people


@pytest.mark.parametrize(
    "text", [f"title: Ops\npeople{FAULTY}\nsize: x", f"title: Ops\npeople{FAULTY.replace('N', '4')}\nsize: 3"]
)
def test_the_whole_reply_is_asked_for_if_more_than_rows_is_wrong(text):
    error = refusal(Team, text)
    assert error.rows == [ANA, CHLOE]
    assert "whole answer" in form_for(Team, Style()).retry_request(error)
    assert mended(Team, text, f"title: New\npeople{HEADER}Dan,5\nsize: 1").people == [DAN]


def test_a_list_that_is_too_short_without_its_bad_row_is_asked_for_whole():
    class Three(BaseModel):
        people: list[Person] = Field(min_length=3)

    assert "whole answer" in form_for(Three, Style()).retry_request(refusal(Three, f"people{FAULTY}"))


def test_an_error_pickles_even_if_its_rows_do_not():
    error = refusal(list[create_model("Local", name=str, age=int)], FAULTY)
    copy = pickle.loads(pickle.dumps(error))
    assert (len(error.rows), copy.rows, copy.bad_rows) == (2, [], error.bad_rows)


@pytest.mark.parametrize(
    "text",
    [FAULTY, FAULTY.replace("old", "-1"), FAULTY.replace(",old", ""), '[["Ana",31],["Ben"],["Chloe",27]]'],
)
def test_on_error_omit_leaves_a_row_out_and_says_why(text):
    kind = list[OnErrorOmit[Person]]
    reading = form_for(kind, Style(allow_remarks=False)).read(text)
    [remark] = reading.remarks
    assert reading.value == mended(kind, text) == [ANA, CHLOE]
    assert remark.startswith("left out ") and "Ben" in remark and "[1]" in remark


def test_on_error_omit_works_on_items_and_entries():
    assert ReplyFormat(list[OnErrorOmit[int]]).read("[3]: 1,x,3") == [1, 3]
    assert ReplyFormat(dict[str, OnErrorOmit[int]]).read("a: 1\nb: x") == {"a": 1}


def test_a_large_table_is_read_and_its_bad_row_found():
    rows = [f"Person {number},{number}" for number in range(8000)]
    rows[700] = '"A \\"B\\"",700'
    people = ReplyFormat(Crowd).read(HEADER + "\n  ".join(rows)).people
    assert [person.age for person in people] == list(range(8000)) and people[700].name == 'A "B"'
    error = refusal(Crowd, HEADER + "\n  ".join([*rows, "Zed,-1"]))
    assert (error.line, len(error.rows), error.bad_rows[0].index) == (8002, 8000, 8000)
