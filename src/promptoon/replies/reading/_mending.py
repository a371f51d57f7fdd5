"""Keeps the good rows of a refused list, and puts the next reply's rows in the places of the bad ones."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from promptoon.replies.reading._errors import BadRow, Path, ReplyError, format_path
from promptoon.replies.reading.meaning import OMITTED, Binder, as_list, validated
from promptoon.replies.reading.syntax import Array, Node, Object, Table, find_field, items_of, written
from promptoon.shapes import Items, Record, Shape, is_primitive, sole_branch


@dataclass
class RowList:
    """A list of rows in an answer. Changing `array` changes the answer."""

    path: Path
    shape: Shape
    """Of one row."""
    array: Array
    table: Table | None


def row_lists(binder: Binder, root: Node, shape: Shape) -> tuple[Node, list[RowList]]:
    """An answer with each list of rows made an Array, and those lists: the answer, or fields at any depth."""
    found: list[RowList] = []

    def visit(node: Node, shape: Shape, path: Path) -> Node:
        branch = sole_branch(shape)
        with suppress(ReplyError):
            if isinstance(branch, Items) and branch.item and not (branch.fixed or is_primitive(branch.item)):
                rows = as_list(binder.opened(node, branch), branch, path, binder.terms)
                node = Array(rows.line, items_of(rows), rows.count)
                found.append(RowList(path, branch.item, node, rows if isinstance(rows, Table) else None))
            elif isinstance(branch, Record) and isinstance(node := binder.opened(node, branch), Object):
                for index, (key, value) in enumerate(node.entries):
                    if field := find_field(branch, key):
                        node.entries[index] = key, visit(value, field.shape, (*path, field.key))
        return node

    return visit(root, shape, ()), found


def _outcomes(binder: Binder, rows: RowList) -> Iterator[Any]:
    for index, item in enumerate(rows.array.items):
        try:
            data = binder.item(item, rows.shape, (), counted=True)
            yield data if data is OMITTED else validated(data, item, rows.shape, ())
        except ReplyError as error:
            cause = f"{error.path}: {error.cause}" if error.path else error.cause
            yield BadRow(index, written(item), cause)


def keep_rows(error: ReplyError, binder: Binder, root: Node, shape: Shape) -> Path | None:
    """Gives an error its good and bad rows. The result is their list's path, if nothing else is wrong."""
    root, lists = row_lists(binder, root, shape)
    for rows in lists:
        outcomes = list(_outcomes(binder, rows))
        if not (bad := [each for each in outcomes if isinstance(each, BadRow)]):
            continue
        error.bad_rows = bad
        error.rows = [each for each in outcomes if each is not OMITTED and not isinstance(each, BadRow)]
        array = rows.array
        if not error.rows or not (array.count in (None, len(outcomes)) or binder.terms.ignore_counts):
            return None
        array.items = [
            item for item, each in zip(array.items, outcomes, strict=True) if not isinstance(each, BadRow)
        ]
        array.count = None
        try:
            validated(binder.data(root, shape, ()), root, shape, ())
        except ReplyError:
            return None
        return rows.path
    return None


def merge(binder: Binder, old: RowList, bad: tuple[int, ...], new: list[Node]) -> bool:
    """Puts `new` in the places `bad`, or in place of all the rows if it is the whole list again.

    The result says which. Rows that would be doubled or lost are refused.
    """
    items, places = old.array.items, set(bad)
    good = [item for index, item in enumerate(items) if index not in places]
    unseen = Counter(_identity(binder, item, old.shape) for item in good)
    fresh = []
    for item in new:
        if unseen[key := _identity(binder, item, old.shape)] > 0:
            unseen[key] -= 1
        else:
            fresh.append(item)
    # A good row with a cell changed is no mended row: in a bad one's place it would be there twice.
    others = {*map(_first_word, good)} - {_first_word(items[at]) for at in bad}
    is_astray = any(_first_word(item) in others for item in fresh)
    is_whole = len(new) >= len(items) and (
        not unseen.total() or not Counter(map(_first_word, good)) - Counter(map(_first_word, new))
    )
    if is_whole:
        old.array.items = new
    elif (len(fresh) == len(bad) and not is_astray) or (
        len(new) == len(bad) and _same_words([items[at] for at in bad], new)
    ):
        mended = fresh if len(fresh) == len(bad) else new
        words = {_first_word(item): item for item in mended}
        if len(words) == len(bad) and _same_words([items[at] for at in bad], mended):
            mended = [words[_first_word(items[at])] for at in bad]
        for index, item in zip(bad, mended, strict=True):
            items[index] = item
    else:
        wanted = "the 1 row that was" if len(bad) == 1 else f"the {len(bad)} rows that were"
        raise ReplyError(f"write exactly {wanted} asked for", path=format_path(old.path))
    old.array.count = None
    return is_whole


def _identity(binder: Binder, item: Node, shape: Shape) -> str:
    try:
        data = binder.data(item, shape, ())
    except ReplyError:
        return written(item)
    return repr(sorted(data.items(), key=repr) if isinstance(data, dict) else data)


def _first_word(item: Node) -> str:
    """Tells rows apart even where they can't be read."""
    word = re.search(r"\w+", re.sub(r'^\{\s*"[^"]*":', "", written(item)))
    return word[0].casefold() if word else ""


def _same_words(old: list[Node], new: list[Node]) -> bool:
    return Counter(map(_first_word, old)) == Counter(map(_first_word, new))
