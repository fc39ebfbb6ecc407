from dimts.core.domain.recording import Recording, State
from dimts.query import coverage
from dimts.query.coverage import CoverageCache, Covered


def test_a_visitor_who_comes_during_a_count_gets_the_last_one(store, monkeypatch):
    def add(name):
        store.submit(Recording(id=name, state=State.SEARCHABLE, source_id="radio", source_name="ሬዲዮ", duration_ms=5))

    monkeypatch.setattr(coverage, "_KEPT_FOR", 0)
    cache, seen, count = CoverageCache(store), [], store.recordings.count
    add("first")
    cache.sources()
    add("second")
    monkeypatch.setattr(store.recordings, "count", lambda *a, **k: seen.append(cache.sources()) or count(*a, **k))
    assert cache.sources() == [Covered("radio", "ሬዲዮ", 2, 10)]
    assert seen[0] == [Covered("radio", "ሬዲዮ", 1, 5)]
