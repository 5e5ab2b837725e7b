"""Real source code and its documentation, as text in which nothing is a name."""

import re
import sysconfig
from pathlib import Path
from random import Random

from training.catalogues import folder_of
from training.examples import Example, Part

_SOURCES = {
    "django": ["*.py", "*.js", "*.css", "*.html"],
    "huggingface_hub": ["*.py"],
    "networkx": ["*.py"],
    "numpy": ["*.py", "*.h", "*.pyi"],
    "onnx": ["*.cc", "*.proto"],
    "pydantic": ["*.py"],
    "rich": ["*.py"],
    "sympy": ["*.py"],
    "torch": ["*.py", "*.h", "*.cmake", "*.yaml"],
    "wagtail": ["*.js", "*.html"],
}
_FILES_OF_A_KIND = 120
_LONGEST = 320
_CREDITS = re.compile(
    r"(?i:author|copyright|contribut|thanks|credit|written by|et al|\bjohn|\bjane|alice|\bbob\b|guido|@\w+\.\w)"
    r"|\b[A-Z]\. ?[A-Z]|[a-z], [A-Z]\.|\b(?:by|from|to) [A-Z][a-z]+ [A-Z]|\.\. \[|\b(?:19|20)\d\d\b"
)


class SourceCode:
    def __init__(self, random: Random) -> None:
        self._random = random
        kinds = [sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))]
        for package, patterns in _SOURCES.items():
            kinds += [sorted(folder_of(package).rglob(pattern)) for pattern in patterns]
        self._texts = []
        for paths in filter(None, kinds):
            chosen = random.sample(paths, min(_FILES_OF_A_KIND, len(paths)))
            self._texts.append("\n".join(path.read_text("utf-8", "replace")[:60_000] for path in chosen))

    def excerpt(self) -> Example:
        while True:
            source = self._random.choice(self._texts)
            start = self._random.randrange(len(source))
            text = source[start : start + self._random.randint(80, _LONGEST)].partition(" ")[2]
            # Excerpts with capitals are the hard ones.
            wanted = re.search(r"\b[A-Z][a-z]", text) or self._random.random() < 0.3
            if wanted and text.strip() and not _CREDITS.search(text):
                return [Part(text)]
