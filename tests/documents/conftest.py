from contextlib import closing

import pytest

from coatcheck_proxy.documents.job import File
from coatcheck_proxy.documents.reader import DocumentReader
from coatcheck_proxy.settings.documents import DocumentSettings


@pytest.fixture(scope="session")
def read():
    """A file's text, from a real reading process."""
    with closing(DocumentReader(DocumentSettings(), 4_000_000)) as reader:
        yield lambda data, name="", media_type="": reader.read(File(data, name, media_type))
