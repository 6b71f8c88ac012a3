"""Digests and Base64."""

import base64
import hashlib

from salt.utils.stringutils import Text, to_bytes


def md5_digest(instr: Text) -> str:
    return hashlib.md5(to_bytes(instr)).hexdigest()


def sha1_digest(instr: Text) -> str:
    return hashlib.sha1(to_bytes(instr)).hexdigest()


def sha256_digest(instr: Text) -> str:
    return hashlib.sha256(to_bytes(instr)).hexdigest()


def sha512_digest(instr: Text) -> str:
    return hashlib.sha512(to_bytes(instr)).hexdigest()


def base64_b64encode(instr: Text) -> str:
    return base64.b64encode(to_bytes(instr)).decode()


def base64_b64decode(instr: Text) -> Text:
    raw = base64.b64decode(to_bytes(instr))
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw


def get_hash(path: str, form: str = "sha256", chunk_size: int = 65536) -> str:
    digest = hashlib.new(form)
    with open(path, "rb") as file:
        while chunk := file.read(chunk_size):
            digest.update(chunk)
    return digest.hexdigest()
