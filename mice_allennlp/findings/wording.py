"""The phrases that sentences about findings share."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def share(count: int, total: int, noun: str) -> str:
    """Such as `none of 435 swaps`, `3 of 14 errors` or `all 5 faults`."""
    if count == total == 1:
        return f"the only {noun}"
    if count == total == 2:
        return f"both {counted(2, noun).removeprefix('2 ')}"
    if total > 1 and count in (0, total):
        return f"{'all' if count else 'none of'} {counted(total, noun)}"
    return f"{count:,} of {counted(total, noun)}"


def percent(value: float) -> str:
    """Only what is exactly nothing or everything reads so."""
    return (
        "under 1%" if 0 < value <= 0.005 else "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"
    )


def quote(text: str, most: int = 60) -> str:
    line = " ".join(text.split())
    return f"“{line[:most]}{'…' * (len(line) > most)}”"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
