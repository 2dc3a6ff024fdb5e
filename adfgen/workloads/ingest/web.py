"""The expressions of a web request: its bounds, the checks on it, and signing in to Microsoft Graph."""

from typing import Any
from urllib.parse import quote

from adfgen.adf.quoting import Expr, all_of, any_of, call
from adfgen.connectors.sharepoint import SharepointConnection
from adfgen.model.settings import Environment
from adfgen.sql.query import WINDOW_TOKENS
from adfgen.workloads.ingest.clocks import IN_UTC, whole_second
from adfgen.workloads.ingest.expressions import IS_DELTA
from adfgen.workloads.ingest.model import Source

SIGN_IN_STEPS = ("Get_Client_Secret", "Get_Access_Token")
BEARER_HEADER = call("concat", "Authorization: Bearer ", Expr("activity('Get_Access_Token').output.access_token"))

_TIME_FORMAT = Expr("item().request.time_format")
_SECONDS_PER_DAY = 86_400

Bounds = tuple[Expr, Expr]
Check = tuple[Expr, Expr | str]
"""When a copy that succeeded must count as failed, and why."""


def filled(key: str, bounds: Bounds) -> Expr:
    """The request's `url` or `body`, with its tokens filled in."""
    text = Expr(f"item().request.{key}")
    for token, bound in zip(WINDOW_TOKENS, map(_written, bounds), strict=True):
        text = call("replace", text, token, call("uriComponent", bound) if key == "url" else bound)
    return text


def _written(bound: Expr) -> Expr:
    seconds = call("string", call("sub", whole_second(bound), whole_second(Expr("'1970-01-01T00:00:00Z'"))))
    unix = call("concat", seconds, call("if", call("equals", _TIME_FORMAT, "unix_ms"), "000", ""))
    dated = call("formatDateTime", bound, call("if", call("equals", _TIME_FORMAT, "date"), "yyyy-MM-dd", IN_UTC))
    return call("if", call("startsWith", _TIME_FORMAT, "unix"), unix, dated)


def whole_days_check(bounds: Bounds) -> Check:
    is_cut = any_of(*(call("greater", call("mod", whole_second(bound), _SECONDS_PER_DAY), 0) for bound in bounds))
    condition = all_of(IS_DELTA, call("equals", _TIME_FORMAT, "date"), is_cut)
    return condition, "With the time_format date, a window must start and end at midnight UTC."


def paging_check(copy: str, bounds: Bounds) -> Check:
    """ADF stops at MaxRequestNumber without a word. For an API, rowsRead counts pages."""
    pages, rows = (call("coalesce", Expr(f"activity('{copy}').output?.{key}"), 0) for key in ("rowsRead", "rowsCopied"))
    most_pages, most_rows = Expr("item().request.max_pages"), Expr("item().request.max_rows")
    is_cut_short = any_of(
        all_of(call("greater", most_pages, 0), call("equals", pages, most_pages)),
        all_of(call("greater", most_rows, 0), call("greaterOrEquals", rows, most_rows)),
    )
    advice = "The copy reached max_pages, so rows may be missing. Raise it, or set stop_when_empty if links never end."
    is_partial_day, reason = whole_days_check(bounds)
    return any_of(is_cut_short, is_partial_day), call("if", is_partial_day, reason, advice)


def graph_sign_in(source: Source, environment: Environment) -> dict[str, Any] | None:
    connection, hosts = source.connection, environment.hosts
    if not isinstance(connection, SharepointConnection):
        return None
    scope = quote(f"https://{hosts.graph}/.default", safe="")
    grant = f"grant_type=client_credentials&client_id={connection.client_id}&scope={scope}&client_secret="
    return {
        "vault": f"https://{hosts.vault_suffix}",
        "secret_url": environment.secret_url(connection.client_secret_secret),
        "token_url": f"https://{hosts.authority}/{connection.tenant_id}/oauth2/v2.0/token",
        "body": call("concat", grant, call("uriComponent", Expr("activity('Get_Client_Secret').output.value"))),
    }
