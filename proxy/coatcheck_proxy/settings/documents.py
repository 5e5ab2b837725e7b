"""The limits within which attached documents are read."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from coatcheck_proxy.settings.base import Section

_MIB = 1024 * 1024


class DocumentSettings(Section):
    file_bytes: PositiveInt = 20 * _MIB
    """Size of one file."""
    unpacked_bytes: PositiveInt = 64 * _MIB
    """Size of a DOCX, XLSX or PPTX file, once it is unpacked."""
    pages: PositiveInt = 1000
    """Pages, slides or sheets of one file."""
    timeout: PositiveFloat = 30
    """Seconds to read one file."""
    memory_bytes: int = Field(default=1024 * _MIB, ge=128 * _MIB)
    """Address space of a process that reads files. Only Linux enforces it."""
    processes: PositiveInt = 2
    """Files that each worker reads at a time, each in a process of its own."""
    cache_bytes: NonNegativeInt = 64 * _MIB
    """Memory for the encrypted text of files that were read."""
