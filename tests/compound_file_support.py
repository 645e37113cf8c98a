"""Writing the container of .doc and .msg files, from its specification [MS-CFB]. It is small and flat."""

import struct

END, FREE, FAT = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD


def compound_file(streams):
    """Each stream is under 4,096 bytes, and so lies in the mini stream."""
    mini, mini_table, entries = b"", [], []
    for number, (name, content) in enumerate(streams.items(), 1):
        count = -(-len(content) // 64)
        entries.append(
            _entry(name, 2, number + 1 if number < len(streams) else FREE, FREE, len(mini_table), len(content))
        )
        mini_table += [*range(len(mini_table) + 1, len(mini_table) + count), END]
        mini += content.ljust(64 * count, b"\0")
    directory = b"".join(entries)
    table, sectors, starts = [FAT], b"", []
    for content in (mini, struct.pack(f"<{len(mini_table)}I", *mini_table), None):
        content = content or _entry("Root Entry", 5, FREE, 1, starts[0], len(mini)) + directory
        count = -(-len(content) // 512)
        starts.append(len(table))
        table += [*range(len(table) + 1, len(table) + count), END]
        sectors += content.ljust(512 * count, b"\0")
    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], END, 0, 0)
    return header.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + sectors


def _entry(name, kind, right, child, start, size):
    spelt = f"{name}\0".encode("utf-16-le")
    return spelt.ljust(64, b"\0") + struct.pack("<HBB3I36xIQ", len(spelt), kind, 1, FREE, right, child, start, size)
