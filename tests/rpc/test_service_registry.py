"""The protos, the protocols and the servicers must agree."""

import inspect
from collections.abc import Iterator
from pkgutil import resolve_name
from typing import get_protocol_members, get_type_hints

import pytest
from google.protobuf.message_factory import GetMessageClass

from ilk.orchestrator.internal_services import Services
from ilk.rpc import interfaces
from ilk.rpc.service_registry import INTERNAL_SERVICES, SERVICES
from ilk.rpc.settings import Settings


def get_expected_type(message_descriptor, is_streaming):
    message_type = GetMessageClass(message_descriptor)
    return Iterator[message_type] if is_streaming else message_type


@pytest.mark.parametrize("name", SERVICES)
def test_the_protocol_and_the_servicer_have_the_signatures_of_the_proto(name):
    descriptor = SERVICES[name].load_descriptor()
    protocol = getattr(interfaces, descriptor.name.replace("Service", "Api"))
    servicer_type = resolve_name(SERVICES[name].servicer_path)
    assert get_protocol_members(protocol) == {method.name for method in descriptor.methods}
    for method in descriptor.methods:
        expected = [
            get_expected_type(method.input_type, method.client_streaming),
            get_expected_type(method.output_type, method.server_streaming),
        ]
        for implementation in (protocol, servicer_type):
            function = getattr(implementation, method.name)
            assert list(get_type_hints(function).values()) == expected
            assert len(inspect.signature(function).parameters) == 2


def test_each_internal_service_has_a_field_and_an_address_setting():
    assert {spec.name for spec in INTERNAL_SERVICES} == set(Services._fields)
    assert {spec.host for spec in INTERNAL_SERVICES} <= Settings.model_fields.keys()
