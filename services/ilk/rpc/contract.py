"""What both ends of a call agree on: message size limits, method kinds, and requests given as JSON."""

from google.protobuf import json_format
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from ilk.errors import InvalidRequestError

MAX_REQUEST_BYTES = 16 << 20  # of a user's request
MAX_MESSAGE_BYTES = 512 << 20  # of any other message: the features of many candidates exceed gRPC's 4 MiB


def get_cardinality(method: MethodDescriptor) -> str:
    """Return gRPC's name for whether the request and the response stream, such as "unary_stream"."""
    request_cardinality = "stream" if method.client_streaming else "unary"
    response_cardinality = "stream" if method.server_streaming else "unary"
    return f"{request_cardinality}_{response_cardinality}"


def parse_request[Request: Message](fields: object, request: Request) -> Request:
    """Fill `request` from the parsed JSON object `fields`, and return it.

    Field names ignore case. An unknown field is an error, so that a typo such as "negative" is not ignored.
    """
    if not isinstance(fields, dict):
        raise InvalidRequestError("A request must be a JSON object.")
    valid_names = request.DESCRIPTOR.fields_by_name
    normalized_fields = {str(name).strip().lower(): value for name, value in fields.items()}
    for name in normalized_fields:
        if name not in valid_names:
            raise InvalidRequestError(
                f'A request has no field "{name[:40]}". Its fields are {", ".join(valid_names)}.'
            )
    try:
        return json_format.ParseDict(normalized_fields, request)
    except json_format.ParseError as error:
        raise InvalidRequestError(f"The request is malformed: {str(error)[:200].rstrip('.')}.") from None
