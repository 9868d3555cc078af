import pytest

from kfleet.client.errors import KfleetError
from kfleet.client.files.finding import parse_tasks


def test_tasks_are_given_as_numbers_ranges_and_names():
    assert parse_tasks(["0-2, 07", "worker-0"]) == {"0", "1", "2", "7", "worker-0"}


@pytest.mark.parametrize("text", ["", "1,", "9-3", "0-999999999"])
def test_a_bad_list_of_tasks_is_refused(text):
    with pytest.raises(KfleetError, match="--task"):
        parse_tasks([text])
