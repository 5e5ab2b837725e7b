"""One reader for each kind of file. Only the reading process imports these."""
