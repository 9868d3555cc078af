import subprocess
import sys

from tests.reference import REPOSITORY

PROGRAM = """
from kfleet.cli.output import print_document
from kfleet.cli.streams import guard_streams
from kfleet.cli.text import say
guard_streams()
say("gr\\xf6\\xdfe")
print_document({"a": "\\xf6"}, None)
"""


def test_text_that_the_locale_lacks_is_escaped_and_json_stays_json():
    command, variables = [sys.executable, "-c", PROGRAM], {"PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output(command, env=variables, cwd=REPOSITORY)
    assert output == b'gr\\xf6\\xdfe\n{\n  "a": "\\u00f6"\n}\n'
