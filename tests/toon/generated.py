"""Hypothesis strategies for plain values and damaged documents, and a way to compare what was read."""

from random import Random

from hypothesis import strategies as st

from promptoon import toon

AWKWARD = [
    *("", " ", "a", "a b", " a", "a ", "a,b", "a|b", "a:b", "-", "- a", "#", "[]", "[1]", "{", '"', "\\"),
    *("1", "05", "+1", "-0", "1.5", "1e5", "1.", "true", "null", "NaN", "١"),  # noqa: RUF001
    *("\t", "\n", "\r", "\x00", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", "é", "😀"),
]
DAMAGE = [*' \t\n\r"\\:,|[]{}-#01a', "  ", "\n  ", "- ", "\n\n", ": ", "[1]", "[2:]", "{a}", "[]", "\n#"]

texts = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=4)
keys = st.sampled_from(["a", "b", "c", "a.b"]) | texts
floats = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([-0.0, 1.0, 1e-6, 1e-7, 1e21])
scalars = st.one_of(texts, st.integers(), floats, st.booleans(), st.none())

_columns = st.sampled_from([scalars, texts, st.integers(), floats, st.booleans()])
_shapes = st.recursive(
    _columns,
    lambda inner: st.dictionaries(keys, inner, min_size=1, max_size=3).map(st.fixed_dictionaries),
    max_leaves=4,
)
tables = _shapes.flatmap(
    lambda row: st.lists(row, min_size=1, max_size=5) | st.dictionaries(keys, row, min_size=2, max_size=5)
)
_nested = st.recursive(
    scalars | tables,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)
values = tables | _nested | st.dictionaries(keys, _nested, min_size=1, max_size=3)
delimiters = st.sampled_from(",|\t")
indent_sizes = st.integers(1, 4)


def damage(document, random):
    """Change a few characters, or drop, repeat, move or indent a line."""
    if random.random() < 0.6:
        start = random.randint(0, len(document))
        inserted = random.choice(DAMAGE) if random.random() < 0.8 else ""
        return document[:start] + inserted + document[start + random.randint(0, 2) :]
    lines = document.split("\n")
    line = lines.pop(index := random.randrange(len(lines)))
    index = random.choice([index, index, random.randint(0, len(lines))])
    lines[index:index] = random.choice([[], [line], [line, line], ["  " + line], [line[2:]], ["", line]])
    return "\n".join(lines)


@st.composite
def damaged_documents(draw):
    """Many damaged copies of one document, because drawing a value costs far more than reading it."""
    document = toon.dumps(draw(values), delimiter=draw(delimiters))
    random = Random(draw(st.integers(0, 2**32)))
    once = [damage(document, random) for _ in range(20)]
    return once + [damage(damaged, random) for damaged in once]


def comparable(value):
    """Make `==` see key order, and tell booleans from numbers."""
    if isinstance(value, dict):
        return ("object", [(key, comparable(item)) for key, item in value.items()])
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return (isinstance(value, bool), value)
