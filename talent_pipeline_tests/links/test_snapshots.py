import numpy as np
import pandas as pd
import pytest

from talent_pipeline.errors import InputError
from talent_pipeline.links import pairs
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import from_contacts, from_events, slice_time

CONTACTS = pd.DataFrame(
    [("z", "y", 0), ("y", "z", 25), ("a", "z", 95), ("z", "y", 100), ("y", "z", 98)],
    columns=["source", "target", "time"],
)


def named(snapshots, ids):
    ends = (pairs.decode(snapshots.linked(t, t + 1)) for t in range(len(snapshots)))
    return [" ".join(ids[i] + ids[j] for i, j in zip(*end, strict=True)) for end in ends]


def test_snapshots_end_with_the_last_contact_and_empty_ones_stay():
    snapshots, ids = from_contacts(
        CONTACTS, LinksSettings(snapshot_seconds=30)
    )  # (-20, 10], (10, 40], (40, 70], (70, 100]
    assert named(snapshots, ids) == ["yz", "yz", "", "yz za"]
    assert snapshots.weight.tolist() == [1, 1, 2, 1]
    assert snapshots.first[2:] == pytest.approx([28 / 30, 25 / 30])
    assert snapshots.last[2:] == pytest.approx([1, 25 / 30])


def test_direction_is_kept_on_request():
    assert named(*from_contacts(CONTACTS, LinksSettings(snapshot_seconds=30, directed=True))) == [
        "zy",
        "yz",
        "",
        "yz zy az",
    ]


@pytest.mark.parametrize(("lifetime", "third"), [(15, ""), (16, "yz")])
def test_a_lifetime_carries_a_link_into_later_snapshots(lifetime, third):
    assert named(*from_contacts(CONTACTS, LinksSettings(snapshot_seconds=30, link_lifetime_seconds=lifetime))) == [
        "yz",
        "yz",
        third,
        "yz za",
    ]


def test_the_default_is_320_equal_slices():
    snapshot, _, seconds = slice_time(np.array([0, 9, 10, 3199, 3200.0]), None)
    assert (snapshot.tolist(), seconds) == ([0, 0, 1, 319, 319], 10)


@pytest.mark.parametrize("step", ["D", "7D", "MS"])
def test_dated_records_get_one_snapshot_per_date(step):
    times = pd.date_range("2020-01-01", periods=40, freq=step, unit="s").astype("int64").to_numpy(float)
    assert slice_time(np.delete(times, 5), None)[0].tolist() == [t for t in range(40) if t != 5]
    times[7] += 3600
    assert slice_time(times, None)[0].tolist() == list(range(40))


@pytest.mark.parametrize(
    ("times", "seconds", "message"),
    [([5, 5], None, "same time"), ([0, 1e6], 1, "1,000,001 snapshots"), ([0, 5], 60, "makes 1 snapshots")],
)
def test_impossible_slices_are_refused(times, seconds, message):
    with pytest.raises(InputError, match=message):
        slice_time(np.array(times, float), seconds)


def test_too_many_pairs_for_so_many_snapshots_are_refused():
    contacts = pd.DataFrame({"source": -1, "target": range(150_000), "time": range(150_000)})
    with pytest.raises(InputError, match="150,000 pairs in 15,000 snapshots"):
        from_contacts(contacts, LinksSettings(snapshot_seconds=10))


@pytest.mark.parametrize("seed", range(4))
def test_a_history_equals_snapshots_built_from_its_events_alone_in_any_order(random_events, seed):
    events = random_events(seed, nodes=40)
    history = from_events(events, 24, 1, seed % 2 == 0)[0].before(7)
    alone = from_events(events.query("snapshot < 7").sample(frac=1, random_state=0), 7, 1, seed % 2 == 0)[0]
    for name in ("nodes", "pairs", "offsets", "pair", "weight", "first", "last", "closing"):
        np.testing.assert_array_equal(getattr(history, name), getattr(alone, name))
