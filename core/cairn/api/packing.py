"""Unpacks a request's body."""

import gzip
import io
import zlib

from starlette.exceptions import HTTPException

from cairn.errors import CairnError
from cairn.formats.files import MEGABYTE

ENCODINGS = ("gzip", "deflate")


def unpack(body: bytes, encoding: str, megabytes: int, way_to_less: str) -> bytes:
    most = megabytes * MEGABYTE
    try:
        if encoding == "gzip":
            plain = gzip.GzipFile(fileobj=io.BytesIO(body)).read(most + 1)
        else:
            plain = (reader := zlib.decompressobj()).decompress(body, most + 1)
            if not reader.eof and len(plain) <= most:
                raise EOFError
    except (OSError, EOFError, zlib.error) as error:
        raise CairnError(f"The body is not valid {encoding}.") from error
    if len(plain) > most:
        raise HTTPException(413, f"The body unpacks to more than {megabytes} MB. {way_to_less}")
    return plain
