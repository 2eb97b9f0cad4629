"""Estimates with 95% intervals, from labels drawn separately among hits and passes."""

from msgspec import Struct


class Interval(Struct, frozen=True):
    value: float
    low: float
    high: float


class Estimate(Struct, frozen=True):
    """A figure is None while the labels cannot support it."""

    precision: Interval | None = None
    tpr: Interval | None = None
    tnr: Interval | None = None
    rate: Interval | None = None  # The share of checked traces that really have the mistake.
