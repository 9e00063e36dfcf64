"""Writing a ZIP whose bytes depend only on what is in it."""

import stat
import tempfile
import zipfile
from collections.abc import Iterator, Mapping

from skillpm.content.files import File
from skillpm.util.fs import CHUNK

_UNIX = 3


def zip_chunks(files: Mapping[str, File]) -> Iterator[bytes]:
    with tempfile.SpooledTemporaryFile(max_size=16 * CHUNK) as buffer:
        # Stored, because what deflate writes differs between builds of zlib.
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
            for path, file in sorted(files.items()):
                member = zipfile.ZipInfo(path)
                member.create_system = _UNIX
                member.file_size = file.size
                mode = 0o755 if file.executable else 0o644
                member.external_attr = (stat.S_IFREG | mode) << 16
                with archive.open(member, "w") as output:
                    output.writelines(file.chunks())
        buffer.seek(0)
        yield from iter(lambda: buffer.read(CHUNK), b"")
