"""How deep data may nest: far beyond any real file, and well within Python's stack."""

from itertools import chain
from typing import Any

MAX_DEPTH = 100

_CONTAINERS = {dict, list}


def depth_of(data: Any) -> int:
    depth, level = 0, [data]
    while level := [value for value in level if type(value) in _CONTAINERS]:
        depth += 1
        level = list(chain.from_iterable([value.values() if type(value) is dict else value for value in level]))
    return depth
