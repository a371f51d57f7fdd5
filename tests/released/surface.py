"""Describes the public names, arguments and flags of whichever promptoon is imported."""

import inspect
from importlib import import_module

import click

MODULES = ["promptoon", "promptoon.toon", "promptoon.prompts", "promptoon.replies", "promptoon.adapter"]


def arguments(function):
    """Each argument as [name, kind, whether it is required]."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [[each.name, each.kind.name, each.default is each.empty] for each in parameters]


def members(cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("promptoon")]
    return sorted({name for base in own for name in vars(base) if not name.startswith("_")})


def names():
    found = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}:{name}"] = arguments(value)
            for member in members(value) if inspect.isclass(value) else []:
                found[f"{module.__name__}:{name}.{member}"] = arguments(getattr(value, member))
    return found


def flags():
    from promptoon.cli import main

    return {
        name: sorted(flag for each in command.params if isinstance(each, click.Option) for flag in each.opts)
        for name, command in main.commands.items()
    }
