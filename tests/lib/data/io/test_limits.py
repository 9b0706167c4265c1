"""Input beyond a limit, most of it small files that unpack or claim to be huge, is refused within 1 GB of memory."""

import gzip
import os
import resource
import struct
import unittest
import zipfile
import zlib
from pathlib import Path

from command_case import CommandCase

MIB = 1 << 20
STORED = Path(__file__).resolve().parents[3] / "stored"
ON_HOST = ("--device", "reference", "--threads", "1")
CORPUS = ("lda", "fit", "input", "--topics", "2", *ON_HOST)
POSTS = (*CORPUS, "--text-column", "1")
TABLE = ("artmap", "fit", "input", *ON_HOST)
SOUND = ("speech", "detect", str(STORED / "speech_model_v1.safetensors"), "input", *ON_HOST)
EXPANDS = "unpacks to more than the limit of 300 times its size"
TOO_WIDE = "more than the limit of 131072 columns"


def cap_memory():
    if not os.environ.get("EQUIRUN_SANITIZE"):  # The sanitizers reserve terabytes.
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def gzip_bomb(unit, start=b""):
    return gzip.compress(start) + gzip.compress(unit * (MIB // len(unit))) * 4000


def zstd_bomb(window_bits):
    block = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\n"
    return b"\x28\xb5\x2f\xfd\0" + bytes([(window_bits - 10) << 3]) + block * 100_000


def workbook(sheet, strings=b"<s/>", sheets=1, claimed_bytes=None):
    with zipfile.ZipFile("book", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<w>" + '<sheet id="a"/>' * sheets + "</w>")
        parts = '<l><r Id="a" Type="/worksheet" Target="a"/><r Type="/sharedStrings" Target="s"/></l>'
        archive.writestr("xl/_rels/workbook.xml.rels", parts)
        archive.writestr("xl/s", strings)
        archive.writestr("xl/a", sheet)
        if claimed_bytes:
            archive.getinfo("xl/a").file_size = claimed_bytes
    return Path("book").read_bytes()


def png(side, zeros_mib):
    packer = zlib.compressobj()
    first, more = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    chunks = [b"IHDR" + struct.pack(">II5B", side, side, 8, 0, 0, 0, 0), b"IDAT" + first + more * zeros_mib, b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def jpeg(side, scans):
    frame = b"\xff\xc2\0\x0b\x08" + struct.pack(">HH", side, side) + b"\1\1\x11\0"
    tables = b"\xff\xdb\0\x43\0" + b"\1" * 64 + b"\xff\xc4\0\x14\0\1" + bytes(16)
    scan = b"\xff\xda\0\x08\1\1\0\0\0\0\0"  # Its one byte of data holds eight blocks.
    return b"\xff\xd8" + tables + frame + scan * scans + b"\xff\xd9"


def flac(samples):
    stream = struct.pack(">HH6xQ16x", 4096, 4096, 8000 << 44 | 15 << 36 | samples)
    return b"fLaC\x80\0\0\x22" + stream


def stored(entries):
    header = b'{"__metadata__":{"checksum":"' + b"0" * 32 + b'"},' + entries + b"}"
    header += b" " * (-len(header) % 8)
    return struct.pack("<Q", len(header)) + header


class Limits(CommandCase):
    def refuse(self, part, contents, command, name="input"):
        Path(name).write_bytes(contents)
        self.assert_refused(part, *command, preexec_fn=cap_memory)

    def test_compression(self):
        self.refuse(EXPANDS, gzip_bomb(b"green tea\n"), CORPUS)
        self.refuse(EXPANDS, gzip_bomb(b"1,2,a\n", start=b"x,y,z\n" + os.urandom(MIB).hex().encode()), TABLE)
        self.refuse(EXPANDS, zstd_bomb(23), CORPUS)
        self.refuse("zstd window is larger than the limit", zstd_bomb(41), CORPUS)

    @unittest.skipIf(os.environ.get("EQUIRUN_SANITIZE"), "the sanitizers allow no cap on memory")
    def test_a_header_within_the_limits_but_beyond_the_cap(self):
        self.refuse("of host memory", b"1000000000\n5\n1\n1 1 1\n", CORPUS)

    def test_repetitive_input_within_the_allowance_is_read(self):
        Path("input").write_bytes(gzip.compress(b"green tea" + b" " * MIB + b"\n") * 8)
        self.assertEqual(self.report(*CORPUS, "--iterations", "1")["documents"], 8)

    def test_an_endless_line(self):
        Path("input").write_bytes(b"1," * MIB)
        os.truncate("input", 1 << 40)
        for command in (CORPUS, TABLE):
            self.assert_refused("is longer than the limit of 256 MiB", *command, preexec_fn=cap_memory)

    def test_a_line_of_invalid_bytes(self):
        for encoding in ("utf-8", "gb18030"):
            command = (*CORPUS, "--encoding", encoding)
            self.refuse("line 2: has more than the limit of 1048576 bytes", b"tea\n" + b"\xff" * 2 * MIB, command)
            Path("input").write_bytes((b"tea " + b"\xff" * (MIB // 2) + b"\n") * 3)
            self.assertEqual(self.report(*command, "--iterations", "1")["documents"], 3)

    def test_wide_rows(self):
        wide = b"1," * (32 * MIB) + b"1\n"
        self.refuse(TOO_WIDE, wide[-MIB:], POSTS)
        self.refuse(TOO_WIDE, b"a,b\n" + b"1,2\n" * 100_000 + wide, TABLE)
        self.refuse(TOO_WIDE, b"@attribute a numeric\n" * 2 + b"@data\n" + wide[-MIB:], TABLE)
        nested = b'{"' + b"k" * 120_000 + b'":{' + b",".join(b'"%x":0' % key for key in range(14_000)) + b"}}\n"
        self.refuse("has no column", nested, POSTS)

    def test_headers(self):
        self.refuse("outside the range 0 to 1000000000", b"1000000000000\n5\n1\n1 1 1\n", CORPUS)
        self.refuse("nearly all empty", b"1000000000\n5\n1\n1 1 1\n", (*CORPUS, "--host-memory", "1G"))
        self.refuse("beyond the limit of 65536 features", b"1 1000000000000:1\n", TABLE)
        array = b"{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000, 2)}"
        self.refuse("claims 1000000000000 rows", b"\x93NUMPY\1\0" + struct.pack("<H", len(array)) + array, TABLE)
        self.refuse("beyond the limit of 1024 samples a byte", flac(2**36 - 1), SOUND)

    def test_workbooks(self):
        row = b"<row><c><v>1</v></c></row>"
        self.refuse(EXPANDS, workbook(row, claimed_bytes=2**31 - 1), TABLE)
        self.refuse("longer than its directory says", workbook(b"<d>" + b" " * MIB, claimed_bytes=9), TABLE)
        self.refuse("has a DOCTYPE", workbook(b'<!DOCTYPE d [<!ENTITY a "b">]><d>&a;</d>'), TABLE)
        self.refuse("nested too deeply", workbook(b"<a>" * 1000), TABLE)
        self.refuse("a tag that does not end", workbook(b'<d a="' + b"a" * 5 * MIB), TABLE)
        self.refuse("the same part", workbook(row, sheets=2), TABLE)
        self.refuse(EXPANDS, workbook(b"<d>" + row + b'<row><c r="XFD1"><v>1</v></c></row>' * 9000), TABLE)
        uses = b"<d>" + b'<row><c t="s"><v>0</v></c></row>' * 9000
        self.refuse(EXPANDS, workbook(uses, b"<s><si><t>" + b"a" * MIB + b"</t></si></s>"), TABLE)

    def test_images(self):
        os.mkdir("input")
        self.refuse("the limit is 268435456", png(100_000, 1), CORPUS, "input/image")
        self.refuse("more pixels than its header gives", png(16, 2000), CORPUS, "input/image")
        self.refuse("needs --host-memory", png(16_000, 1), (*CORPUS, "--host-memory", "1G"), "input/image")
        self.refuse("the limit of 100 scans", jpeg(16, 20_000), CORPUS, "input/image")
        self.refuse("cut short", jpeg(7000, 1), CORPUS, "input/image")
        self.refuse("cut short", jpeg(8, 0), CORPUS, "input/image")

    def test_json(self):
        deep = b'"a":' + b"[" * MIB + b"]" * MIB + b',"b":1,"c":1'
        keys = b",".join(b'"%x":0' % key for key in range(100_000))
        for entries in (deep, keys):
            self.refuse("its header is malformed", stored(entries), ("show", "input"))
            self.refuse("too deep, or have too many keys", b"{" + entries + b"}", ("report", "input", "-o", "o.html"))


if __name__ == "__main__":
    unittest.main()
