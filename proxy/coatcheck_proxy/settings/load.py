"""Reads YAML with `${VAR}`, overridden by the environment, overridden by flags."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from coatcheck.errors import ConfigurationError
from coatcheck_proxy.settings.environment import merge, read_environment
from coatcheck_proxy.settings.file import File, Unset, is_option
from coatcheck_proxy.settings.problems import Where, dotted, problems
from coatcheck_proxy.settings.root import Settings


def load_settings(path: Path | None = None, flags: dict[str, Any] | None = None) -> Settings:
    """`flags` has the shape of the YAML, such as `{"server": {"port": 9000}}`."""
    file = File(path) if path else None
    from_file = file.read() if file else {}
    if path:
        _anchor_terms(from_file, path.parent)
    environment = read_environment(from_file, file.variables if file else ())
    data = merge(merge(from_file, environment), flags or {})
    if unset := [f"{path}: {line}" for line in _unset(data, ())]:
        raise ConfigurationError("\n".join(unset))
    sources = [("command line", flags or {}), ("environment", environment), (str(path), from_file)]
    return validated(_without_nulls(data, ()), sources)


def validated(data: dict[str, Any], sources: Sequence[tuple[str, Any]] = ()) -> Settings:
    """An error names the first of the `sources` that holds the wrong key."""
    try:
        return Settings.model_validate(data)
    except ValidationError as error:
        found = [problem for detail in error.errors() for problem in problems(detail)]
    lines = (": ".join(filter(None, (_source(where, sources), dotted(where), mend))) for where, mend in found)
    raise ConfigurationError("\n".join(lines))


def _anchor_terms(node: Any, folder: Path) -> None:
    """Lets the paths of term lists start at the configuration's folder, in each profile too."""
    for profile in (node, *_section(node, "profiles").values()):
        terms = _section(_section(profile, "privacy"), "terms")
        for type_, path in terms.items():
            if isinstance(path, str):
                terms[type_] = folder / Path(path).expanduser()


def _section(node: Any, key: str) -> dict[str, Any]:
    section = node.get(key) if isinstance(node, dict) else None
    return section if isinstance(section, dict) else {}


def _unset(node: Any, where: Where) -> Iterator[str]:
    if isinstance(node, Unset):
        yield f"{dotted(where)}: set the environment variable {node.variable}, which is unset or empty"
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _unset(child, (*where, key))


def _without_nulls(node: Any, where: Where) -> Any:
    """A key with nothing after it is an empty section, not an absent one: no `callers` or `roles` admits all."""
    if is_option(where):
        return node
    if isinstance(node, dict):
        return {key: _without_nulls(child, (*where, key)) for key, child in node.items()}
    if isinstance(node, list):
        return [_without_nulls(child, (*where, index)) for index, child in enumerate(node)]
    return {} if node is None else node


def _source(where: Where, sources: Sequence[tuple[str, Any]]) -> str:
    """A rule that spans sections, or a key that is missing, is laid to all that have a part in it."""
    holders = [name for name, data in sources if data and _holds(data, where)]
    if where and not holders:
        return ", ".join(name for name, data in reversed(sources) if data and _holds(data, where[:-1]))
    return holders[0] if where else ", ".join(reversed(holders))


def _holds(data: Any, where: Where) -> bool:
    for key in where:
        if not isinstance(data, dict):
            return True
        if key not in data:
            return False
        data = data[key]
    return True
