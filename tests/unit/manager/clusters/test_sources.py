import os

import pytest

from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError
from manager.clusters.sources import read_file


@pytest.fixture
def folder(tmp_path):
    allowed = tmp_path / "allowed"
    (allowed / "..data").mkdir(parents=True)
    (allowed / "..data/config").write_text("inside")
    (allowed / "mounted").symlink_to("..data/config")
    (tmp_path / "allowed-too").write_text("outside")
    (allowed / "escape").symlink_to(tmp_path / "allowed-too")
    (allowed / "loop").symlink_to("loop")
    os.mkfifo(allowed / "pipe")
    return allowed


def test_a_mounted_secrets_links_are_followed(folder):
    assert read_file(folder, "mounted") == read_file(folder, str(folder / "mounted")) == b"inside"


@pytest.mark.parametrize("location", ["escape", "../allowed-too", "{}-too", "../absent"])
def test_no_path_leads_out_of_the_folder(folder, location):
    with pytest.raises(KubeconfigError, match="outside the allowed folder"):
        read_file(folder, location.format(folder))


@pytest.mark.parametrize("location", ["absent", "pipe", "..data", "loop", "loop/../escape", "a\0"])
def test_what_is_not_a_file_is_reported_without_blocking(folder, location):
    with pytest.raises(KubeconfigError):
        read_file(folder, location)
