"""Names from outside, made fit for a folder or a terminal."""

import hashlib
import os
import re
import unicodedata


def safe_name(name: str) -> str:
    """The name itself if every system can store it; else a likeness that no other name shares."""
    stem, ending = os.path.splitext(name) if len(name.rpartition(".")[2]) < 8 else (name, "")
    safe = "".join(c if c not in '/\\:*?"<>|' and unicodedata.category(c) != "Cc" else "_" for c in name).rstrip(". ")
    reserved = re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.IGNORECASE) and os.name == "nt"
    if safe and safe == name and len(name.encode()) <= 200 and not reserved:
        return name
    ending = ending if ending[1:].isalnum() else ""
    short = safe.removesuffix(ending).encode()[:150].decode(errors="ignore")
    return f"{short}_{hashlib.sha256(name.encode()).hexdigest()[:6]}{ending}"


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
