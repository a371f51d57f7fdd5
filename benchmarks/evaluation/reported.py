"""The built-in tasks of the reported split, written and labelled by a model. Nothing is tuned on them."""

# ruff: noqa: E501
from datetime import date
from typing import Literal

from pydantic import Field

from benchmarks.evaluation.tasks import Group, record, records, rows

_LAPS = {
    "Okafor": 58, "Lindqvist": 61, "Tanaka": 57, "Moreau": 64, "Silva": 59, "Novak": 72, "Haddad": 66,
    "Byrne": 60, "Kowalski": 75, "Reyes": 63, "Petrov": 68, "Singh": 56, "Weber": 70, "Costa": 62,
}  # fmt: skip
_LEAK = (
    "Water came through the ceiling of the store room at about six, just after the rain began. "
    "We moved the boxes, cut the power, and put a bucket under the drip. The roofer says: two days, at least."
)
_ALARM = (
    'The alarm rang twice in the night.\nThe panel showed "zone 4", but nobody was there.\n'
    "I reset it and locked the side door."
)
_LIFT = (
    "The lift stopped between the second and third floors with two people inside. They were out in "
    "twenty minutes, unhurt, and the engineer has taken it out of service until a new cable arrives."
)

# fmt: off
GROUPS = [
    Group(
        "flights",
        "List the flights. Use null for a gate that isn't given.",
        record("Flights", flights=records("Flight", number=str, destination=str, gate=str | None, delayed=bool)),
        [
            ("BA117 to New York leaves on time from gate B32. LH903 to Frankfurt is delayed and has no gate yet.",
             {"flights": rows("number destination gate delayed",
                              ("BA117", "New York", "B32", False), ("LH903", "Frankfurt", None, True))}),
            ("Delayed: AF1281 to Paris (gate 07) and IB3163 to Madrid (gate 12). On time: KL1008 to Amsterdam, "
             "gate 21, and EI155 to Dublin.",
             {"flights": rows("number destination gate delayed", ("AF1281", "Paris", "07", True),
                              ("IB3163", "Madrid", "12", True), ("KL1008", "Amsterdam", "21", False),
                              ("EI155", "Dublin", None, False))}),
            ("The terminal's cafe is closed for cleaning until noon.", {"flights": []}),
        ],
        is_table=True,
    ),
    Group(
        "payments",
        "List the payments.",
        record("Payments", payments=records(
            "Payment", payee=str, amount=float, currency=Literal["USD", "EUR", "GBP"], day=date)),
        [
            ("On 3 March 2024 we paid Baker, Hill & Co £1,250.50, and on 9 March 2024 Nordlicht got €80.",
             {"payments": rows("payee amount currency day", ("Baker, Hill & Co", 1250.5, "GBP", "2024-03-03"),
                               ("Nordlicht", 80, "EUR", "2024-03-09"))}),
            ("2023-11-02 Citygas $64.20\n2023-11-05 Fresh Mart $18.75\n2023-11-19 Hotel Adler €310",
             {"payments": rows("payee amount currency day", ("Citygas", 64.2, "USD", "2023-11-02"),
                               ("Fresh Mart", 18.75, "USD", "2023-11-05"),
                               ("Hotel Adler", 310, "EUR", "2023-11-19"))}),
            ("I sent Dana Whitlock forty dollars on July 14, 2025.",
             {"payments": rows("payee amount currency day", ("Dana Whitlock", 40, "USD", "2025-07-14"))}),
        ],
        is_table=True,
    ),
    Group(
        "medicines",
        "List the medicines that the patient takes now.",
        record("Medicines", medicines=records(
            "Medicine", drug=str, dose=(float | None, Field(description="in milligrams")), times_a_day=int)),
        [
            ("She takes metformin 500 mg twice a day, ramipril 2.5 mg once a day and ibuprofen 400 mg three "
             "times a day.",
             {"medicines": rows("drug dose times_a_day",
                                ("metformin", 500, 2), ("ramipril", 2.5, 1), ("ibuprofen", 400, 3))}),
            ("He is on aspirin once daily, dose unknown, and on amoxicillin 250 mg four times daily.",
             {"medicines": rows("drug dose times_a_day", ("aspirin", None, 1), ("amoxicillin", 250, 4))}),
            ("The patient sleeps well, walks daily and takes no medicines.", {"medicines": []}),
        ],
        is_table=True,
    ),
    Group(
        "laps",
        "List each runner's time.",
        record("Laps", laps=records("Lap", runner=str, seconds=int)),
        [
            ("Times in seconds: " + ", ".join(f"{name} {time}" for name, time in _LAPS.items()) + ".",
             {"laps": rows("runner seconds", *_LAPS.items())}),
            ("Imani won in 49 seconds, ahead of Greta on 51 and Paulo on 52. Yusuf took 55, Chloe 58 and "
             "Henrik 67.",
             {"laps": rows("runner seconds", ("Imani", 49), ("Greta", 51), ("Paulo", 52), ("Yusuf", 55),
                           ("Chloe", 58), ("Henrik", 67))}),
            ("Heat two: Abe 44s; Bo 47s; Cruz 45s; Dee 53s; Eli 50s; Fay 46s; Gus 61s; Hana 48s; Ivo 54s; Jin 43s.",
             {"laps": rows("runner seconds", ("Abe", 44), ("Bo", 47), ("Cruz", 45), ("Dee", 53), ("Eli", 50),
                           ("Fay", 46), ("Gus", 61), ("Hana", 48), ("Ivo", 54), ("Jin", 43))}),
        ],
        is_table=True,
    ),
    Group(
        "matches",
        "Extract the match and its goals.",
        record("Match", stadium=str, attendance=int | None, goals=records("Goal", scorer=str, minute=int)),
        [
            ("A crowd of 41,200 at Elm Park saw Diallo score in minute 12, Fraser in minute 55 and Ito in "
             "minute 89.",
             {"stadium": "Elm Park", "attendance": 41200,
              "goals": rows("scorer minute", ("Diallo", 12), ("Fraser", 55), ("Ito", 89))}),
            ("The match at Riverside Arena ended without a goal, in front of 950 people.",
             {"stadium": "Riverside Arena", "attendance": 950, "goals": []}),
            ("Goals at Stade Bleu: Marchand 4', Osei 23', Marchand 47', Vidal 70', Lund 90'.",
             {"stadium": "Stade Bleu", "attendance": None,
              "goals": rows("scorer minute", ("Marchand", 4), ("Osei", 23), ("Marchand", 47), ("Vidal", 70),
                            ("Lund", 90))}),
        ],
        is_table=True,
    ),
    Group(
        "jobs",
        "Extract the job advert. Use null for what it doesn't say.",
        record("Job", title=str, company=str, place=Literal["remote", "hybrid", "office"], salary=int | None,
               skills=list[str]),
        [
            ("Finchley Labs seeks a data engineer, fully remote, on $120,000. You know Python, SQL and Airflow.",
             {"title": "data engineer", "company": "Finchley Labs", "place": "remote", "salary": 120000,
              "skills": ["Python", "SQL", "Airflow"]}),
            ("Receptionist wanted at Hartley Dental, in our office five days a week. No skills are needed.",
             {"title": "Receptionist", "company": "Hartley Dental", "place": "office", "salary": None,
              "skills": []}),
            ("Join Voltaic as a firmware developer: two days at home and three on site, 68000 a year, C++ and "
             "Rust required.",
             {"title": "firmware developer", "company": "Voltaic", "place": "hybrid", "salary": 68000,
              "skills": ["C++", "Rust"]}),
        ],
    ),
    Group(
        "parcels",
        "Extract the parcel.",
        record("Parcel", tracking=str, kilograms=float, sender=record("Sender", name=str, city=str),
               recipient=record("Recipient", name=str, city=str)),
        [
            ("Parcel 00731 weighs 2.4 kg. Leila Aziz sent it from Tunis to Mark Dunn in Cork.",
             {"tracking": "00731", "kilograms": 2.4, "sender": {"name": "Leila Aziz", "city": "Tunis"},
              "recipient": {"name": "Mark Dunn", "city": "Cork"}}),
            ("Rosa Vega in Quito is waiting for ZX-88, an 11 kg box from Chen Wei in Xiamen.",
             {"tracking": "ZX-88", "kilograms": 11, "sender": {"name": "Chen Wei", "city": "Xiamen"},
              "recipient": {"name": "Rosa Vega", "city": "Quito"}}),
            ("To: Björn Ek, Umeå\nFrom: Acme, Inc., Dayton\nWeight: 0.75 kg\nTracking: 1Z4E20",
             {"tracking": "1Z4E20", "kilograms": 0.75, "sender": {"name": "Acme, Inc.", "city": "Dayton"},
              "recipient": {"name": "Björn Ek", "city": "Umeå"}}),
        ],
    ),
    Group(
        "incidents",
        "Extract the incident report, copying the statement word for word.",
        record("Incident", reporter=str, urgent=bool, statement=str),
        [
            (f"Urgent report from Gail Munro. Statement: {_LEAK}",
             {"reporter": "Gail Munro", "urgent": True, "statement": _LEAK}),
            (f"Reporter: Teo Marin\nNot urgent\nStatement:\n{_ALARM}",
             {"reporter": "Teo Marin", "urgent": False, "statement": _ALARM}),
            (f'Sunil Rao marked this urgent, and stated: "{_LIFT}"',
             {"reporter": "Sunil Rao", "urgent": True, "statement": _LIFT}),
        ],
    ),
    Group(
        "commands",
        "List the commands for the smart home.",
        record("Commands", commands=list[
            record("Light", action=Literal["light"], room=str, on=bool)
            | record("Heat", action=Literal["heat"], degrees=int)]),
        [
            ("Turn on the kitchen light and set the heating to 21.",
             {"commands": [{"action": "light", "room": "kitchen", "on": True}, {"action": "heat", "degrees": 21}]}),
            ("Heat down to 16, please, then lights off in the garage and the attic.",
             {"commands": [{"action": "heat", "degrees": 16}, {"action": "light", "room": "garage", "on": False},
                           {"action": "light", "room": "attic", "on": False}]}),
            ("Switch the bedroom light off.", {"commands": [{"action": "light", "room": "bedroom", "on": False}]}),
        ],
    ),
    Group(
        "courses",
        "List the courses, each with its teacher and students.",
        record("Courses", courses=records("Course", subject=str, teacher=str, students=list[str])),
        [
            ("Hale teaches chemistry to Ola, Raj and Tess. Dubois teaches French to Max.",
             {"courses": rows("subject teacher students", ("chemistry", "Hale", ["Ola", "Raj", "Tess"]),
                              ("French", "Dubois", ["Max"]))}),
            ("Latin, taught by Orr, has no students yet. Nia and Cal take drama with Pike, and Lev and Amy take "
             "physics with Sato.",
             {"courses": rows("subject teacher students", ("Latin", "Orr", []), ("drama", "Pike", ["Nia", "Cal"]),
                              ("physics", "Sato", ["Lev", "Amy"]))}),
            ("In Varga's pottery course are Ida, Joe, Kim, Lou and Moe.",
             {"courses": rows("subject teacher students",
                              ("pottery", "Varga", ["Ida", "Joe", "Kim", "Lou", "Moe"]))}),
        ],
    ),
    Group(
        "countries",
        "List the countries that the text names.",
        record("Countries", countries=list[str]),
        [
            ("The tour went through Peru, Chile, Bolivia, Brazil, Ghana, Kenya, Egypt, Jordan, Nepal, Laos, "
             "Vietnam, Japan, Fiji, Samoa and New Zealand.",
             {"countries": ["Peru", "Chile", "Bolivia", "Brazil", "Ghana", "Kenya", "Egypt", "Jordan", "Nepal",
                            "Laos", "Vietnam", "Japan", "Fiji", "Samoa", "New Zealand"]}),
            ("She flew from Lisbon to Canada, and later settled in Norway.", {"countries": ["Canada", "Norway"]}),
            ("The committee will meet again after lunch.", {"countries": []}),
        ],
    ),
    Group(
        "crashes",
        "Extract the bug report. Use null for what it doesn't say.",
        record("Crash", app=str, version=str, system=Literal["windows", "macos", "linux"] | None,
               error_code=int | None, reproducible=bool),
        [
            ("Inkwell 4.10 crashes on Windows with error 87, every time I print.",
             {"app": "Inkwell", "version": "4.10", "system": "windows", "error_code": 87, "reproducible": True}),
            ("Tidepool 2.0 froze once, and I can't make it happen again.",
             {"app": "Tidepool", "version": "2.0", "system": None, "error_code": None, "reproducible": False}),
            ("On my Ubuntu laptop, Gridline 0.9.12 always quits at start. No code is shown.",
             {"app": "Gridline", "version": "0.9.12", "system": "linux", "error_code": None,
              "reproducible": True}),
        ],
    ),
]
# fmt: on
