from pathlib import Path

MARK = bytes(range(16))


def write_seeds(directory: Path) -> None:
    for kind in b"BLOB", b"CLOB":
        header = b"LOB\0" + MARK + b"\x01\x0dEntryEncoding\0\0\0\x04" + kind
        reference = b"externalLob(lf,_lob/a.lob,%d,5)" % len(header)
        (directory / kind.decode()).write_bytes(reference + header + MARK + b"\0\x05hello" + MARK + b"\xff")
        # A byte short, with one that would start a character of two UTF-16 units.
        (directory / f"short {kind.decode()}").write_bytes(reference + header + MARK + b"\0\x05he\xffo" + MARK)
