"""The HTTP routes of the review page, protected from other sites and from other users of the machine."""

import secrets
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route

from ilk.api.json_lines import MAX_LINE_BYTES, decode_json_line, encode_json
from ilk.errors import IlkError, InvalidRequestError
from ilk.sets.serialization import format_validation_error
from ilk.web.review_api import FileDownload, JsonObject, ReviewApi

STATIC_DIRECTORY = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# A header and not a cookie, because a browser would send a cookie to a server on any local port.
API_KEY_HEADER = "Ilk-Key"
FILE_NAME_HEADER = "Ilk-File-Name"
# Refusing other hosts prevents DNS rebinding, in which another site points its host name at this machine.
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]

type Endpoint = Callable[[Request], Awaitable[Response]]
type ApiHandler = Callable[..., JsonObject | FileDownload]


def create_application(api: ReviewApi, api_key: str, login_token: str) -> Starlette:
    """Return the ASGI application. The first request for /`login_token` is redirected with `api_key`."""
    api_handlers: dict[str, ApiHandler] = {
        "/api/sets": api.list_sets,
        "/api/complete": api.complete_term,
        "/api/term": api.resolve_term,
        "/api/create": api.create_set,
        "/api/review": api.review_set,
        "/api/change": api.apply_changes,
        "/api/evidence": api.get_evidence,
        "/api/export": api.export_set,
        "/api/senses": api.get_senses,
        "/api/lists": api.search_lists,
        "/api/all_lists": api.export_lists,
    }
    routes = [
        Route("/", _create_file_endpoint(STATIC_DIRECTORY / "index.html")),
        Route(f"/{login_token}", _create_login_endpoint(api_key)),
    ]
    for file_path in STATIC_DIRECTORY.iterdir():
        routes.append(Route(f"/{file_path.name}", _create_file_endpoint(file_path)))
    for url_path, handler in api_handlers.items():
        routes.append(Route(url_path, _create_api_endpoint(handler, api_key), methods=["POST"]))
    host_check = Middleware(TrustedHostMiddleware, allowed_hosts=ALLOWED_HOSTS)
    return Starlette(routes=routes, middleware=[host_check])


def _create_file_endpoint(path: Path) -> Endpoint:
    async def send_file(request: Request) -> Response:
        return FileResponse(path, headers=SECURITY_HEADERS, media_type=MEDIA_TYPES[path.suffix])

    return send_file


def _create_login_endpoint(api_key: str) -> Endpoint:
    is_token_used = False

    async def redirect_to_page(request: Request) -> Response:
        nonlocal is_token_used
        url = "/" if is_token_used else f"/#key={api_key}"
        is_token_used = True
        return RedirectResponse(url, headers=SECURITY_HEADERS)

    return redirect_to_page


def _create_api_endpoint(handler: ApiHandler, api_key: str) -> Endpoint:
    """Return an endpoint that checks the API key and calls `handler` with the validated JSON body."""
    validating_handler = validate_call(handler)

    async def handle_request(request: Request) -> Response:
        request_key = request.headers.get(API_KEY_HEADER, "")
        if not secrets.compare_digest(request_key.encode(), api_key.encode()):
            message = "Open the whole address that `ilk ui` printed, with its key."
            return _create_json_response({"error": message}, HTTPStatus.FORBIDDEN)
        try:
            arguments = await _read_json_body(request)
            reply = await run_in_threadpool(validating_handler, **arguments)
        except ValidationError as error:
            return _create_json_response({"error": format_validation_error(error)}, HTTPStatus.BAD_REQUEST)
        except (IlkError, OSError, UnicodeError) as error:
            return _create_json_response({"error": str(error)}, HTTPStatus.BAD_REQUEST)
        if isinstance(reply, FileDownload):
            headers = SECURITY_HEADERS | {FILE_NAME_HEADER: quote(reply.file_name)}
            return Response(reply.content, headers=headers, media_type="application/octet-stream")
        return _create_json_response(reply)

    return handle_request


async def _read_json_body(request: Request) -> JsonObject:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_LINE_BYTES:
            break  # `decode_json_line` reports the error.
    arguments = decode_json_line(body)
    if not isinstance(arguments, dict):
        raise InvalidRequestError("The request body must be a JSON object.")
    return arguments


def _create_json_response(body: JsonObject, status: HTTPStatus = HTTPStatus.OK) -> Response:
    return Response(encode_json(body), status.value, SECURITY_HEADERS, media_type="application/json")
