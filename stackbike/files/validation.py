"""Check what a file holds against a type, and say in one line what is wrong with it."""

from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError, WrapValidator

from stackbike.errors import StackbikeError

T = TypeVar("T")


def must_be(rule: str) -> WrapValidator:
    """An annotation that words every fault of its value as "must be <rule>"."""

    def check(value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(f"must be {rule}, not {value}") from None

    return WrapValidator(check)


def validated(kind: type[T], content: Any, place: object, fix: str = "") -> T:
    """`content` as a `kind`. A validator's ValueError continues the sentence "place: `key` ..."."""
    adapter = TypeAdapter(kind)
    try:
        return adapter.validate_python(content)
    except ValidationError as error:
        # A misspelt key is the cause of the missing one.
        fault = min(error.errors(), key=lambda fault: fault["type"] == "missing")
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        problem = "is missing."
    elif fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        problem = f"is not a setting. {_suggestion(str(fault['loc'][-1]), adapter)}"
    elif fault["type"] == "value_error":
        problem = f"{fault['ctx']['error']}."
    else:
        problem = f"{fault['msg'].replace('Input should', 'must')}, not {fault['input']!r:.80}."
    raise StackbikeError(" ".join(filter(None, [f"{place}:", key and f"`{key}`", problem, fix])))


def _suggestion(key: str, adapter: TypeAdapter[Any]) -> str:
    schema = adapter.json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    known = [name for table in tables for name in table.get("properties", ()) if name != key]
    close = get_close_matches(key, known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"The settings: {', '.join(known)}."
