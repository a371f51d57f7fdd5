"""Lengths of time as text."""

from datetime import timedelta


def format_timedelta(duration: timedelta) -> str:
    microseconds = (duration.days * 86400 + duration.seconds) * 10**6 + duration.microseconds
    return format_duration(microseconds * 1000 + getattr(duration, "nanoseconds", 0))  # pandas has them.


def format_duration(nanoseconds: int) -> str:
    """ISO 8601, with days as the largest unit because months and years have no fixed length."""
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    clock = (f"{hours}H" if hours else "") + (f"{minutes}M" if minutes else "")
    if seconds or fraction or not nanoseconds:
        clock += f"{seconds}.{fraction:09}".rstrip("0").rstrip(".") + "S"
    return ("-P" if nanoseconds < 0 else "P") + (f"{days}D" if days else "") + (f"T{clock}" if clock else "")
