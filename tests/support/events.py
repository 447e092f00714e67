"""Event files built byte by byte, for what no writer will produce on demand."""

import struct


def crc(data):
    value = 0xFFFFFFFF
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    value ^= 0xFFFFFFFF
    return struct.pack("<I", ((value >> 15 | value << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def header(length):
    return struct.pack("<Q", length) + crc(struct.pack("<Q", length))


def record(event):
    payload = event.SerializeToString()
    return header(len(payload)) + payload + crc(payload)
