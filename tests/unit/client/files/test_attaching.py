"""A job gets its upload at submission, and a command that names a missing file is caught."""

import shlex

import pytest

from dispatcher.api import keys
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import KfleetError
from kfleet.client.files.attach import attach_upload
from tests.unit.client.files.conftest import fill
from tests.unit.manager.archive.support import stored


@pytest.fixture(autouse=True)
def _project(folder, monkeypatch):
    names = ("train.py", "src/fit.py", "data/a.csv", "local.py", "../other.py")
    fill(folder, dict.fromkeys(names, "x") | {".gitignore": "data/\nlocal.py\n"})
    monkeypatch.chdir(folder)


async def attach(served, line="true", upload=None, stated=None, image="python:3.11", **more):
    job = {"metadata": {"annotations": {keys.UPLOAD: stated} if stated else {}}}
    container = {"image": image, **more.pop("container", {})}
    await attach_upload(
        served.session, job, upload, container=container, command=shlex.split(line), **more
    )
    return job["metadata"]["annotations"].get(keys.UPLOAD)


def warnings(served):
    return [note for note in served.notes if note.startswith("Warning")]


@pytest.mark.parametrize(
    ("line", "upload", "cause"),
    [
        ("python -u train.py", None, "train.py is a file on this machine.*Add --upload"),
        ("./train.py", None, "Add --upload"),
        ("python local.py", ".", r"\.gitignore has the pattern local.py"),
        ("python ../other.py", ".", "Upload a folder that has the file"),
        ("python src/fit.py", "src", r"Write it as \./fit.py"),
        ("python FOLDER/train.py", ".", r"Write it as \./train.py"),
        ("python trian.py", ".", "there is no trian.py"),
    ],
)
async def test_a_job_that_cannot_start_is_refused_before_anything_is_sent(
    served, folder, tmp_path, line, upload, cause
):
    with pytest.raises(KfleetError, match=cause):
        await attach(served, line.replace("FOLDER", str(folder)), upload)
    assert stored(tmp_path) == []


@pytest.mark.parametrize(
    ("line", "options", "cause"),
    [
        ("python train.py", {"image": "example.test/mine"}, "unless its image or a volume does"),
        ("sh -c 'pip list && python train.py'", {}, "train.py is a file on this machine"),
        ("python train.py --data=data/a.csv", {"upload": "."}, "has the pattern data/"),
        ("", {"script": "# local.py\nsrun python train.py > src/fit.py"}, "train.py is a file"),
    ],
)
async def test_a_file_that_may_not_matter_gets_one_warning(served, line, options, cause):
    await attach(served, line, **options)
    [warning] = warnings(served)
    assert cause in warning


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("python ./train.py --out results/model.pt --lr 0.1 src/", {"upload": "."}),
        ("python fit.py", {"upload": "src"}),
        ("python -m pytest /etc/hosts", {"upload": "."}),
        ("python {script}.py", {"upload": "."}),
        ("/bin/sh /app/run.sh", {}),
        ("python train.py", {"container": {"workingDir": "/app"}}),
        ("python train.py", {"container": {"volumeMounts": [{"mountPath": "/"}]}}),
    ],
)
async def test_a_sound_command_passes_in_silence(served, line, options):
    await attach(served, line, **options)
    assert warnings(served) == []


async def test_an_annotation_names_a_folder_or_an_upload_and_the_flag_overrules_it(served):
    whole = await attach(served, upload=".")
    assert await attach(served, stated=".") == await attach(served, stated=whole) == whole
    assert await attach(served, upload="src", stated=".") not in (whole, None)
    assert await attach(served, upload="", stated=".") is None
    with pytest.raises(ApiError, match="may have expired"):
        await attach(served, stated="0" * 64)


@pytest.mark.parametrize("stated", ["..", "/", "up"])
async def test_an_annotation_cannot_reach_outside_the_working_directory(served, folder, stated):
    (folder / "up").symlink_to("..")
    with pytest.raises(KfleetError, match="outside this folder"):
        await attach(served, stated=stated)


async def test_a_dry_run_sends_nothing(served, tmp_path):
    assert await attach(served, upload=".", dry_run=True)
    assert stored(tmp_path) == []
