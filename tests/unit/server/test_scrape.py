import asyncio

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from dispatcher.server.metrics import scrape


async def test_a_scrape_lets_others_run_and_gives_the_librarys_own_text(monkeypatch):
    registry = CollectorRegistry()
    monkeypatch.setattr(scrape, "REGISTRY", registry)
    Counter("unused", "Has no samples.", ["queue"], registry=registry)
    waits = Histogram("waits", "Two\nlines.", ["queue"], registry=registry)
    for number in range(100):
        waits.labels(f"{number}\n# HELP a b\n# TYPE a c\n").observe(number)
    scraping, turns = asyncio.create_task(scrape.scrape()), 0
    while not scraping.done():
        turns += 1
        await asyncio.sleep(0)
    assert scraping.result() == generate_latest(registry)
    assert turns > 3
