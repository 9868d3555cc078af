import aiohttp
import pytest
from yarl import URL

from dispatcher.api.kinds import JOB, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, WORKLOAD
from kfleet.client.errors import KfleetError
from kfleet.client.jobs.summary import Position
from kfleet.dashboard.server import serving
from kfleet.dashboard.unsent_log import MAX_UNSENT_LOG
from kfleet.sandbox.waiting import eventually
from tests.unit.dashboard.synthetic import NAMESPACE, build_pair, job_id


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


async def status_of(request):
    async with request as answer:
        return answer.status


async def next_of(socket, message_type):
    while (message := await socket.receive_json(timeout=30))["type"] != message_type:
        pass
    return message


async def test_nothing_is_served_without_the_token(http, address):
    root, token = URL(address).origin(), URL(address).parts[1]
    for path in ("", "live", "main.js", f"{token[:-1]}/", f"{token}x/live", "é/", f"x/{token}/"):
        assert await status_of(http.get(f"{root}/{path}")) == 403, path
    assert await status_of(http.get(address)) == 200
    assert await status_of(http.get(address.rstrip("/"))) == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "127.0.0.1.site.example:80"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
async def test_only_a_loopback_host_and_its_own_origin_are_answered(http, address, headers, status):
    assert await status_of(http.get(address, headers=headers)) == status


async def test_another_origin_gets_no_socket(http, address):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await http.ws_connect(f"{address}live", origin="http://127.0.0.1:1")


async def test_only_the_pages_own_files_are_served_and_nothing_is_written(http, address):
    assert await status_of(http.get(URL(f"{address}..%2Fserver.py", encoded=True))) == 404
    assert await status_of(http.post(address)) == 405


async def test_even_a_refusal_has_the_strict_policy(http, address):
    for each in (address, URL(address).origin()):
        async with http.get(each) as answer:
            policy = answer.headers["Content-Security-Policy"]
            assert policy.startswith("default-src 'none'") and "unsafe" not in policy
            assert answer.headers["Referrer-Policy"] == "no-referrer"


async def test_each_start_has_a_new_token_and_a_taken_port_is_named(cluster, address):
    async with serving(cluster.board, cluster) as other:
        assert URL(other).path != URL(address).path
    with pytest.raises(KfleetError, match=rf"port {URL(address).port}: address already in use"):
        async with serving(cluster.board, cluster, URL(address).port):
            pass


async def test_after_the_first_message_only_changes_are_sent(http, cluster, address):
    for name in "abc":
        cluster.put_job(name)
    await cluster.board.refresh()
    async with http.ws_connect(f"{address}live") as socket:
        assert len((await next_of(socket, "board"))["jobs"]) == 3
        cluster.put_job("a")
        cluster.put_job("b", worker="gpu")
        cluster.delete_job("c")
        await cluster.board.refresh()
        change = await next_of(socket, "board")
        assert [(job["name"], job["state"]) for job in change["jobs"]] == [("b", "Running")]
        assert change["gone"] == [list(job_id("c"))]
        assert "overview" not in change

        cluster.board.set_positions({(NAMESPACE, "job-a"): Position("main", 4, 9)})
        [moved] = (await next_of(socket, "board"))["jobs"]
        assert (moved["name"], moved["position"]) == ("a", 4)
    await eventually(lambda: not cluster.board.subscriptions)


async def test_a_job_that_cannot_be_read_is_logged_once_and_does_not_hide_the_others(cluster):
    broken, _ = build_pair("broken")
    broken["status"] = {"conditions": [7]}
    cluster.put(JOB, broken)
    cluster.put_job("fine")
    await cluster.board.refresh()
    cluster.put(JOB, broken)
    await cluster.board.refresh()
    assert list(cluster.board.rows) == [job_id("fine")]
    [bug] = cluster.bugs
    assert "Job team/broken" in bug and "TypeError" in bug and ".py, line " in bug


async def test_a_row_or_an_overview_that_cannot_be_built_does_not_hide_the_jobs(cluster):
    job, workload = build_pair("broken")
    del workload["spec"]
    cluster.put(JOB, job)
    cluster.put(WORKLOAD, workload)
    cluster.put(MULTIKUEUE_CLUSTER, {"metadata": {"name": "gpu"}, "status": {"conditions": [7]}})
    cluster.put_job("fine")
    await cluster.board.refresh()
    assert list(cluster.board.rows) == [job_id("fine")]
    assert [bug.partition(",")[0] for bug in cluster.bugs] == [
        "Cannot show the workers and queues",
        "Cannot show Job team/broken",
    ]


async def test_without_cluster_queues_the_local_queues_usage_is_shown(cluster):
    for name, total in (("invalid", "much"), ("main", "3")):
        usage = [{"name": "small", "resources": [{"name": "cpu", "total": total}]}]
        metadata = {"namespace": NAMESPACE, "name": name}
        cluster.put(LOCAL_QUEUE, {"metadata": metadata, "status": {"flavorsReservation": usage}})
    await cluster.board.refresh()
    bars = {queue["name"]: queue["bars"] for queue in cluster.board.overview["quota"]}
    assert bars == {"team/invalid": [], "team/main": [{"label": "cpu", "text": "3"}]}


async def test_a_flood_of_output_is_cut_and_reading_ends_with_the_page(http, cluster, address):
    cluster.put_job("loud", worker="gpu")
    await cluster.board.refresh()
    cluster.log.put_nowait(b"line\n" * MAX_UNSENT_LOG + b"\xff last\n")
    async with http.ws_connect(f"{address}live") as socket:
        await socket.send_json({"job": job_id("loud"), "serial": 1})
        remark, output = (await next_of(socket, "log"))["parts"]
    assert "left out" in remark["remark"] and output["text"].endswith("\ufffd last\n")
    assert len(output["text"]) <= MAX_UNSENT_LOG
    await eventually(lambda: not cluster.followed)


async def test_the_page_asks_for_remarks_without_flags(http, cluster, address):
    cluster.put_job("a", worker="gpu")
    await cluster.board.refresh()
    async with http.ws_connect(f"{address}live") as socket:
        await socket.send_json({"job": job_id("a"), "serial": 1})
        [(_, options)] = await eventually(lambda: list(cluster.followed))
    assert not options.mention_flags


@pytest.mark.parametrize("request_text", ["", "[]", '{"job": 7, "serial": 1}', "x" * 5000], ids=len)
async def test_a_malformed_request_closes_only_its_own_socket(http, address, request_text):
    async with http.ws_connect(f"{address}live") as socket:
        await next_of(socket, "board")
        await socket.send_str(request_text)
        while (answer := await socket.receive(timeout=30)).type is aiohttp.WSMsgType.TEXT:
            assert answer.json() == {"type": "alive"}
        assert answer.type is aiohttp.WSMsgType.CLOSE
    assert await status_of(http.get(address)) == 200
