import threading

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from dispatcher.server.metrics import scrape


async def test_a_scrape_is_rendered_off_the_event_loop_and_gives_the_librarys_own_text(monkeypatch):
    registry = CollectorRegistry()
    monkeypatch.setattr(scrape, "REGISTRY", registry)
    Counter("unused", "Has no samples.", ["queue"], registry=registry)
    waits = Histogram("waits", "Two\nlines.", ["queue"], registry=registry)
    for number in range(100):
        waits.labels(f"{number}\n# HELP a b\n# TYPE a c\n").observe(number)
    threads = []

    def render(collector):
        threads.append(threading.current_thread())
        return generate_latest(collector)

    monkeypatch.setattr(scrape, "generate_latest", render)
    assert await scrape.scrape() == generate_latest(registry)
    assert threads and threading.current_thread() not in threads
