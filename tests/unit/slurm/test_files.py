"""The options of sbatch that concern files."""

from pathlib import Path

from kfleet.client.batch.arguments import Settings, Word, read_options
from kfleet.client.batch.files import with_paths_in_pod
from kfleet.client.batch.options import SBATCH


def settings(*words):
    return Settings(read_options(SBATCH, map(Word, words))[0])


def test_an_abbreviation_still_means_slurms_option():
    given = settings("--out=a", "--ch=b", "--job=c", "--outputs=d", "--checkpoint-e=5m").given
    assert list(given) == ["output", "chdir", "job-name", "outputs", "checkpoint-every"]


def test_a_path_into_the_uploaded_folder_leads_into_the_jobs_copy():
    words = "-o/home/me/fit/logs/%j.out", "-e/home/me/fitter/e", "-D/home/me/fit/", "-idata"
    moved = with_paths_in_pod(settings(*words), Path("/home/me/other/../fit"))
    assert [moved.get(name) for name in ("output", "error", "chdir", "input")] == [
        "/kfleet-work/job/logs/%j.out",
        "/home/me/fitter/e",
        "/kfleet-work/job",
        "data",
    ]
