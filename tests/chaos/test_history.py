"""The check of a chaos run finds each kind of fault."""

import pytest

from tests.chaos.history import History, Told


def sound():
    told = [Told(n, f"tag {n}", 10 + n, {"x": n}, n / 2) for n in (1, 2)]
    rows = [
        {"id": t.id, "suggestion": t.suggestion, "parameters": t.parameters}
        | {"outputs": {"out": t.value}, "metadata": {"tag": t.tag}}
        for t in told
    ]
    events = [{"id": n, "type": "measured", "data": {"from_id": n, "to_id": n}} for n in (1, 2)]
    offered = [("a", each.suggestion, each.parameters) for each in told]
    return History(offered, told, {"listener": list(events)}), rows, events


def test_a_sound_history_has_no_fault():
    history, rows, events = sound()
    assert history.faults(rows, events) == []


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda history, rows, events: rows.pop(), "stored 0 times"),
        (lambda history, rows, events: rows.append(rows[0] | {"id": 3}), "stored 2 times"),
        (lambda history, rows, events: rows[0].update(outputs={"out": 9}), "is stored as"),
        (lambda history, rows, events: history.told.pop(), "never acknowledged"),
        (lambda history, rows, events: history.offered.append(("b", 11, {"x": 1})), "then"),
        (lambda history, rows, events: history.heard["listener"].reverse(), "did not see"),
        (lambda history, rows, events: history.heard["listener"].pop(), "did not see"),
        (lambda history, rows, events: events.pop(0), "gap"),
    ],
)
def test_a_spoilt_one_has(spoil, fault):
    history, rows, events = sound()
    spoil(history, rows, events)
    assert fault in " ".join(history.faults(rows, events))


def test_a_point_may_come_again_but_not_while_another_instrument_holds_it():
    history, rows, events = sound()
    with history.measuring("a", 20, {"x": 5}):
        pass
    with history.measuring("b", 21, {"x": 5}):
        assert history.faults(rows, events) == []
        with history.measuring("c", 22, {"x": 5}):
            assert history.faults(rows, events) == ["b and c both held {'x': 5}"]
