import json
from datetime import date, datetime

import pytest
from pydantic import BaseModel

from promptoon import Exchange, ReplyError, Untrusted, extract, prompt
from promptoon.testing import ScriptedModel


class Sale(BaseModel):
    day: date
    code: str = ""


def exchange_about(text, type_=Sale):
    return Exchange(prompt("{text}", text=Untrusted(text)), type_)


def read(text, day, code=""):
    return exchange_about(text).accept(json.dumps({"day": day, "code": code}), "stop").value


@pytest.mark.parametrize(
    ("printed", "written", "meant"),
    [
        ("27/04/18", "2704-01-18", date(2018, 4, 27)),
        ("17-09-2017", "1709-09-20", date(2017, 9, 17)),
        ("04/27/2018", "0427-02-01", date(2018, 4, 27)),
        ("5.3.2018", "0503-02-18", date(2018, 3, 5)),
        ("5.3.2018", "5320-01-08", date(2018, 3, 5)),
    ],
)
def test_a_date_that_was_copied_into_the_year_is_the_texts(printed, written, meant):
    assert read(f"Sold {printed}, to be paid by 2018-12-01", written).day == meant


def test_dates_in_rows_and_with_times_are_mended_too():
    answer = exchange_about("Left 27/04/18 10:30", list[datetime]).accept('["2704-01-18T10:30"]', "stop")
    assert answer.value == [datetime(2018, 4, 27, 10, 30)]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Signed 17/05/1705", "1705-05-19"),
        ("Seen 19/3/2024. DOB 14/03/32", "1932-03-14"),
        ("A lease of 99 years from 21/2/2023", "2122-02-21"),
        ("Signed 20/10/2007, for three years", "2010-10-20"),
        ("Printed 17/05/2020. The house was built in May of 1705", "1705-05-01"),
        ("Printed 18/05/2020. She was born on the last day of the last century", "1999-12-31"),
    ],
)
def test_a_date_that_may_have_been_worked_out_stays(text, day):
    assert read(text, day).day == date.fromisoformat(day)


def test_a_code_that_looks_like_one_stays():
    assert read("Order 27040118 of 27/04/18", "2018-04-27", "2704-01-18").code == "2704-01-18"


def test_where_the_text_has_two_readings_the_model_is_asked_which():
    model = ScriptedModel('{"day": "0805-08-18"}', '{"day": "2018-05-08"}')
    [result] = extract(["Sold 08/05/18"], Sale, lm=model)
    assert result.value.day == date(2018, 5, 8)
    assert "as in 2018-05-08 or 2018-08-05" in model.requests[1][-1]["content"]


def test_a_stream_that_has_shown_the_date_is_refused():
    exchange, reply = exchange_about("Sold 27/04/18"), '{"day": "2704-01-18", "code": ""}'
    exchange.feed(reply)
    with pytest.raises(ReplyError, match="as in 2018-04-27"):
        exchange.accept(reply, "stop")
