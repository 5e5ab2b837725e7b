"""Reads a YAML file, and puts in its `${VAR}`."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from coatcheck.errors import ConfigurationError
from coatcheck_proxy.settings.problems import Where, dotted, entry_depth

# Unlike PyYAML's own parser, libyaml takes a tab after a value.
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_VARIABLE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-([^{}]*))?\}|(?!\d))")
_CURLY_QUOTED = re.compile("[“”„‘’].*[“”‘’]")

_PASTED = {
    rb"```": "remove the Markdown fence",
    rb"[ -]*(?:[\w-]+: *)?\xc2\xa0": "replace the no-break space with a plain one",
}
# A parser's own words can quote a value, so only these are shown.
_MENDS = {
    "escape": "put a value that holds a backslash in single quotes",
    "document": "join the documents into one, without `---` between them",
    "tab": "indent with spaces, not tabs",
    "cannot start any token": "indent with spaces, not tabs, and quote a value that starts with a symbol",
    "alias": "put a value that starts with * in quotes",
    "',' or": 'close each bracket, and within brackets put "${VAR}" in quotes',
}


class Unset(NamedTuple):
    """Stands for a value whose variable is missing. That is an error only if nothing overrides it."""

    variable: str


class File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.variables: set[str] = set()

    def read(self) -> dict[str, Any]:
        try:
            self._loader = _Loader(self._content())
            root = self._loader.get_single_node()
            data = self._value(root, ()) if root else None
        except OSError as error:
            raise ConfigurationError(f"{self.path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            mend = next((mend for sign, mend in _MENDS.items() if sign in (error.problem or "")), None)
            mark = error.context_mark if "simple key" in (error.context or "") else error.problem_mark
            raise self._wrong(
                mark, (), f"not valid YAML; {mend or 'check quotes, colons and indentation'}"
            ) from None
        except yaml.YAMLError:
            raise ConfigurationError(f"{self.path}: not plain UTF-8 text; save it as that") from None
        except RecursionError:
            raise ConfigurationError(f"{self.path}: an alias contains itself; write it out") from None
        if data is not None and not isinstance(data, dict):
            raise ConfigurationError(f"{self.path}: the top level must be sections, such as `upstream:`")
        return data or {}

    def _content(self) -> bytes:
        content = self.path.read_bytes()
        if not content.strip():
            # Taken for the defaults, a failed export would drop every restriction.
            raise ConfigurationError(f"{self.path}: the file is empty; write `{{}}` if you mean the defaults")
        for number, line in enumerate(content.splitlines(), 1):
            for sign, mend in _PASTED.items():
                if re.match(sign, line):
                    raise ConfigurationError(f"{self.path}, line {number}: {mend}")
        return content

    def _value(self, node: yaml.Node, where: Where) -> Any:
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise self._wrong(node.start_mark, where, "put a value that starts with ! in quotes")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, where)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*where, index)) for index, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        if not node.style and _CURLY_QUOTED.fullmatch(node.value):
            # They would become part of the value, and a pattern would never match.
            raise self._wrong(node.start_mark, where, "replace the typographic quotes with straight ones")
        if node.tag.endswith(":null"):
            return None
        # The models know each type. YAML's guess would make No false, 0123 octal, and 2024-10-21 a date.
        if is_option(where) and node.tag.endswith((":bool", ":int", ":float")):
            return self._loader.construct_object(node)
        return self._substitute(node, where)

    def _mapping(self, node: yaml.MappingNode, where: Where) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._wrong(key.start_mark, where, "put a value that starts with { or [ in quotes")
            if key.tag.endswith(":merge"):
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(parent, yaml.MappingNode):
                        raise self._wrong(key.start_mark, where, "`<<` takes the alias of a section")
                    inherited = self._mapping(parent, where) | inherited
            elif key.value in own:
                # YAML lets the last one win, which would drop half a policy in silence.
                raise self._wrong(key.start_mark, (*where, key.value), "is given twice; join the two")
            elif _CURLY_QUOTED.fullmatch(key.value) or key.value != key.value.strip():
                raise self._wrong(key.start_mark, where, "use plain spaces and straight quotes around a key")
            else:
                own[key.value] = self._value(value, (*where, key.value))
        return inherited | own

    def _substitute(self, node: yaml.ScalarNode, where: Where) -> str | Unset:
        """Variables are put in after parsing, so that their values stay text."""
        missing = []

        def value(match: re.Match[str]) -> str:
            if match[0] == "$${":
                return "${"
            if not (name := match[1]):
                mend = "write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${"
                raise self._wrong(node.start_mark, where, mend)
            self.variables.add(name)
            found = os.environ.get(name, "").strip() or match[2]
            if found is None:
                missing.append(name)
            return found or ""

        text = _VARIABLE.sub(value, node.value)
        return Unset(missing[0]) if missing else text

    def _wrong(self, mark: Any, where: Where, mend: str) -> ConfigurationError:
        place = f"{self.path}, line {mark.line + 1}" if mark else str(self.path)
        return ConfigurationError(": ".join(filter(None, (place, dotted(where), mend))))


def is_option(where: Where) -> bool:
    """Whether this is within a plugin's `options`, which no model describes."""
    entry = entry_depth(where)
    return entry is not None and len(where) > entry + 1 and where[entry] == "options"
