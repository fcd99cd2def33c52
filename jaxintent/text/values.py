"""Built-in kinds and values as people read them."""

from typing import Any

CLOCK_GRAINS = "hour", "minute", "second"


def brief_value(info: dict[str, Any]) -> str:
    """Duckling's value for people to read, with its unit. A range is `from..to`."""
    if info.get("type") == "interval":
        return "..".join(brief_value(info[end]) if end in info else "" for end in ("from", "to"))
    value, unit = str(info.get("value")), info.get("unit", "unknown")
    if "grain" in info:
        is_date = info["grain"] not in CLOCK_GRAINS
        return value[:10] if is_date else value.replace(".000", "")
    return value if unit in ("unknown", "unnamed") else f"{value} {unit}"


def describe_kinds(kinds: dict[str, list[str]]) -> str:
    """Entity types, each with its kinds."""
    return ", ".join(f"{name} ({' or '.join(own)})" for name, own in kinds.items())
