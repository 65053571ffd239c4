"""JSON text for msgspec: made strict, decoded a piece at a time, and with errors that say where."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from reopt.support.errors import InputError
from reopt.support.files import AnyPath, as_text, read_bytes
from reopt.support.limits import too_deep

STAND_INS = {"NaN": b"1.0203040506e301", "Infinity": b"1.0203040506e302"}
"""Python writes these words for numbers, and JSON has no such thing. Odd numbers hold their places."""
_PIECE_BYTES = 2**15
"""The objects of such a piece fit in the processor's cache, which halves the time."""
_BETWEEN = {True: re.compile(rb"\}\s*,\s*\{"), False: re.compile(rb"\}\s*\{")}


@dataclass(frozen=True)
class JsonText:
    """A file, or one value within it."""

    origin: str
    content: bytes
    has_stand_ins: bool = False

    @classmethod
    def read(cls, path: AnyPath) -> "JsonText":
        content = strict = read_bytes(path).removeprefix(codecs.BOM_UTF8)
        if not content.isascii() or b"\0" in content[:4]:
            as_text(content, path)
        for word, number in STAND_INS.items():
            if word[0].encode() in strict:  # One letter is far quicker to look for.
                strict = strict.replace(word.encode(), number)
        return cls(str(path), strict, len(strict) != len(content))

    def restored(self, content: bytes) -> bytes:
        """Text that was made from this, with its own words again."""
        for word, number in STAND_INS.items() if self.has_stand_ins else ():
            content = content.replace(number, word.encode())
        return content

    @property
    def start(self) -> int:
        """Where the first value begins."""
        return re.match(rb"\s*", self.content).end()  # type: ignore[union-attr]

    @property
    def opening(self) -> bytes:
        """The first character that is no space, if there is one."""
        return self.content[self.start : self.start + 1]

    def records(self, kind: Any, size: int = _PIECE_BYTES) -> Iterator[list[Any]]:
        """The objects of a list, or those that follow each other as in JSON Lines, some at a time.

        A piece ends where one object seems to follow another. If that was within a value, it does not
        parse, and a longer one is tried. A `msgspec.ValidationError` counts from the start of its piece.
        """
        listed, text = self.opening == b"[", memoryview(self.content)
        decoder = msgspec.json.Decoder(list[kind] if listed else kind, strict=False)
        at, length = self.start + listed, size
        while True:
            cut = _BETWEEN[listed].search(self.content, at + length)
            piece = text[at : cut.start() + 1 if cut else None]
            try:
                if listed:
                    yield decoder.decode(b"".join([b"[", piece, b"]" if cut else b""]))
                else:
                    yield decoder.decode_lines(piece)
            except msgspec.ValidationError:
                raise
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                if not cut or isinstance(error, RecursionError):
                    raise self.broken(error, at - listed) from None
                length = 2 * len(piece)
                continue
            if not cut:
                return
            at, length = cut.end() - 1, size

    def broken(self, error: Exception, offset: int = 0) -> InputError:
        """The error for text that did not parse from `offset` on."""
        if isinstance(error, RecursionError):
            return too_deep(self.origin)
        if not (byte := re.search(r"\(byte (\d+)\)", str(error))):
            problem = "the JSON is cut short" if "truncated" in str(error) else f"is not valid JSON ({error})"
            return InputError(self.origin, f"{problem}. Copy or save it again.")
        at = offset + int(byte[1])
        seen = self.restored(self.content[at : at + 20]).decode(errors="replace")
        where = f"line {self.content.count(10, 0, at) + 1}, column {at - self.content.rfind(10, 0, at)}"
        problem = f"this is not valid JSON, at {seen!r}. Check that it is whole, and the right file."
        return InputError(self.origin, problem, where)
