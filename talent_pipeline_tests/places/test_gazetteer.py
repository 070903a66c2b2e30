import pytest

from talent_pipeline.places import gazetteer as module
from talent_pipeline.places import index


@pytest.fixture
def builds(monkeypatch):
    """Replaces the slow build by a tiny one that records its number."""
    calls = []

    def build(database):
        calls.append(None)
        database.executescript(f"CREATE TABLE build AS SELECT {len(calls)}")

    monkeypatch.setattr(index, "build_index", build)
    return calls


def build_number(folder):
    return module.open_index(folder).execute("SELECT * FROM build").fetchone()[0]


def test_the_index_is_built_once_for_each_version(tmp_path, builds, monkeypatch):
    folder = tmp_path / "a cache #1?"
    assert [build_number(folder), build_number(folder)] == [1, 1]
    monkeypatch.setattr(module, "version", lambda library: "0")
    assert build_number(folder) == 2


def test_an_interrupted_build_leaves_nothing_to_open(tmp_path, builds, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module.Path, "replace", interrupt)
        module.open_index(tmp_path)
    assert build_number(tmp_path) == 2


def test_it_works_without_a_cache_folder(tmp_path, builds, caplog):
    (tmp_path / "file").touch()
    assert build_number(tmp_path / "file" / "cache") == 1
    assert "cannot be kept" in caplog.text


def test_ids_and_names_are_unique_and_metros_do_not_chain():
    query = module.open_index(module.user_cache_path("talent-pipeline")).execute
    towns, ids, labels = query(
        "SELECT count(*), count(DISTINCT region_id), count(DISTINCT label) FROM towns"
    ).fetchone()
    assert towns == ids == labels > 200_000
    broken = (
        "SELECT count(*) FROM towns t JOIN towns c ON c.id = t.metro WHERE c.metro != c.id OR c.country != t.country"
    )
    assert query(broken).fetchone() == (0,)
