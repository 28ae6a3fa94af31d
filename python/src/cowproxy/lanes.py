"""Which lanes there are, and the proof that the app is on one. An app that is not would write to production."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from .errors import CowproxyError

PROBE_SECONDS = 50


@dataclass(frozen=True)
class AppLane:
    """A lane, and the instance of the app that is on it."""

    lane: str
    app_url: str | None = None


Lanes = str | Sequence[str] | Mapping[str, str | None]
"""The URL of the app's instance on each lane, or only names, or text such as `a=http://127.0.0.1:3001 b=…`."""

Step = Callable[[AppLane], object]

Probe = str | Step
"""Reads through the app: a path to get from the lane's URL, or a function. `off` checks nothing."""


def lanes_of(lanes: Lanes | None) -> list[AppLane]:
    """Empty if neither the caller nor COW_LANES names any."""
    lanes = os.environ.get("COW_LANES", "") if lanes is None else lanes
    if isinstance(lanes, str):
        lanes = dict(entry.partition("=")[::2] for entry in re.findall(r"[^\s,]+", lanes))
    urls = lanes if isinstance(lanes, Mapping) else dict.fromkeys(lanes)
    return [AppLane(name, url.rstrip("/") if url else None) for name, url in urls.items()]


def missing_probe() -> CowproxyError:
    message = "there are several lanes, and no probe to show which instance of the app is on each"
    return CowproxyError("invalid", message, "Give a path that only reads through the app, such as COW_PROBE=/issues.")


@contextmanager
def probing(path: str, at: AppLane) -> Iterator[str]:
    """Yields the URL to get, and explains a failure to get it."""
    if at.app_url is None:
        remedy = f"Give it one, as in COW_LANES={at.lane}=http://127.0.0.1:3000."
        raise CowproxyError("invalid", f'lane "{at.lane}" has no URL from which to get {path}', remedy)
    url = f"{at.app_url}/{path.removeprefix('/')}"
    try:
        yield url
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = f"status {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else "no answer"
        message = f'the probe of lane "{at.lane}", GET {url}, got {problem}'
        raise CowproxyError("unavailable", message, "Check that the app is running, and has that page.") from None
