"""What ADF would pass in silence, though it is usually a mistyped setting."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from adfgen.local.data.documents import MISSING, Document, path_steps, value_at
from adfgen.local.runner.datasets import Dataset
from adfgen.local.runner.listing import DATE_BOUNDS
from adfgen.local.runner.sources import files_of


def of_pages(source: dict[str, Any], pages: list[Document]) -> Iterator[str]:
    rules = source.get("paginationRules") or {}
    link = rules.get("AbsoluteUrl", "")
    if link.startswith("$") and pages and value_at(pages[0], path_steps(link)) is MISSING:
        yield f"the first answer has no {link}, so no other page was read. If there are more, check 'next_link'."
    rows = next((key.partition(":")[2] for key in rules if key.startswith("EndCondition:$")), None)
    if rows and (offsets := rules.get("QueryParameters.{offset}")):
        yield from _of_offsets(int(offsets.rpartition(":")[2]), [value_at(page, path_steps(rows)) for page in pages])


def _of_offsets(page_size: int, pages: list[Any]) -> Iterator[str]:
    """The offset moves by `page_size`, however many rows came."""
    sizes = [len(rows) if isinstance(rows, list) else 0 for rows in pages]
    for number, (size, following) in enumerate(pairwise(sizes), 1):
        if following and size != page_size:
            yield (
                f"page {number} has {size} row{'s' * (size != 1)} and is not the last, but 'page_size' is {page_size}, "
                f"so rows are {'skipped' if size < page_size else 'read twice'}. Set it to what the API gives."
            )
            return


def of_empty_window(source: dict[str, Any], dataset: Dataset) -> Iterator[str]:
    store = source.get("storeSettings") or {}
    of_any_date = source | {"storeSettings": store | dict.fromkeys(DATE_BOUNDS)}
    if any(map(store.get, DATE_BOUNDS)) and not files_of(of_any_date, dataset):
        yield "no sample matches its path, whatever the date. In Azure, every window would succeed with no file."
