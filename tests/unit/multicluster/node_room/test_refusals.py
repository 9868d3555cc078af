"""A refused request leaves the decision to quota, where silence would stop every preemption."""

from types import SimpleNamespace

import pytest

from dispatcher.api import keys
from dispatcher.controller.executor import Clock, Context
from dispatcher.controller.work_queue import WorkQueue
from dispatcher.kube.errors import ApiError
from manager.dispatch.node_questions import NodeQuestionControllers
from tests.unit.multicluster.node_room.test_exchange import TICK, Exchange, LiveView
from worker_agent.node_answers import node_answers_controller


def executor_of(controller, exchange, **cluster):
    clock = Clock(time=lambda: exchange.now)
    context = Context(controller.name, SimpleNamespace(**cluster), WorkQueue(), clock)
    return controller.executor(context)


@pytest.mark.parametrize(("status", "planned"), [(403, ["a"]), (422, ["a"]), (503, [])])
async def test_a_manager_that_may_not_write_its_question(status, planned):
    exchange, cycles = Exchange(), []
    controllers = NodeQuestionControllers(
        exchange.source.nodes, keys.SYSTEM_NAMESPACE, lambda: cycles.append("a")
    )
    controller = controllers.declare(SimpleNamespace(name="w1"))
    assert exchange.source.ask_about_nodes(exchange.add("a", 9), "w1", exchange.now, ())

    executor = executor_of(controller, exchange, client=SimpleNamespace(name="w1"))
    executor.on_failure("write", ApiError(status, "Refused", "no"))
    exchange.run(2)
    executor.queue.flush_timers()

    assert exchange.planned == cycles == planned


async def test_an_agent_that_may_not_list_nodes():
    exchange = Exchange()
    exchange.agent_runs = False
    exchange.add("a", 9)
    exchange.run(TICK)

    async def refuse(*_):
        raise ApiError(403, "Forbidden", "may not list nodes")

    async def execute(write):
        exchange.perform(exchange.site, [write])

    view = LiveView(exchange.site)
    controller = node_answers_controller(
        SimpleNamespace(
            cluster=SimpleNamespace(view=view), clock=Clock(), namespace=keys.SYSTEM_NAMESPACE
        )
    )
    client, key = SimpleNamespace(list=refuse), exchange.source.nodes.lease_key("w1")
    executor = executor_of(controller, exchange, client=client, view=view, execute=execute)
    await executor.perform(key, controller.decide(key, exchange.now)[0])
    exchange.refresh()
    exchange.run(TICK)

    assert exchange.planned == ["a"]
