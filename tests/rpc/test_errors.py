import subprocess
import sys

from ilk.errors import IlkError
from ilk.rpc.errors import create_error


def test_a_code_has_one_class_whatever_was_imported_first():
    code = (
        "import ilk.storage.index_directory, ilk.rpc.errors as errors;"
        "print(repr(errors.create_error('UNAVAILABLE', '')))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "UnavailableError('')\n"


def test_each_code_of_ilk_has_a_class_of_its_own():
    for error_type in IlkError.__subclasses__():
        assert type(create_error(error_type.code, "")).code == error_type.code
