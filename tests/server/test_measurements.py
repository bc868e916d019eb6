import json

import numpy as np
import pytest

from tests.support.api import axis, body, detail

SOLVENT = {"name": "solvent", "type": "categorical", "values": ["water", "=1+1", "'-a", 'a,"b']}


def result(x=0.5, y=0.5, out=1.0, **more):
    return {"parameters": {"x": x, "y": y}, "outputs": {"out": out}} | more


def test_a_retry_is_stored_once_and_other_content_is_a_replicate(lab):
    film = lab()
    first = {"suggestion": film.one()["id"], "outputs": {"out": 1}, "metadata": {"a": 1, "b": 2}}
    assert body(film.post(first), 201) == {"ids": [1]}
    assert body(film.post(first | {"metadata": {"b": 2, "a": 1}}), 200)["ids"] == [1]
    other = first | {"outputs": {"out": 2}}
    assert body(film.post([other, other]), 201)["ids"] == [2, 3]
    assert body(film.post([other, other]), 200)["ids"] == [2, 3]
    assert body(film.post(first, headers={"Idempotency-Key": "again"}), 201)["ids"] == [4]


def test_an_idempotency_key_makes_any_post_safe(lab):
    film, key = lab(), {"Idempotency-Key": "k"}
    assert body(film.post(result(), headers=key), 201) == body(
        film.post(result(), headers=key), 200
    )
    assert "another request" in detail(film.post(result(out=2), headers=key), 422)
    assert body(film.post(result()), 201)["ids"] == [2]


def test_a_single_result_settles_its_instruments_nearest_suggestion(lab):
    film = lab()
    theirs, (_, near) = film.one(instrument="other"), film.ask(2)
    body(film.post(result(near["parameters"]["x"] + 0.03, near["parameters"]["y"])))
    assert [key for key, state in film.states().items() if state == "measured"] == [near["id"]]
    assert film.one(instrument="other") == theirs


def test_results_in_a_list_settle_only_suggestions_close_to_them(lab):
    film = lab()
    a, b = (point["parameters"] for point in film.ask(2))
    body(film.post([result(a["x"] + 0.1, a["y"]), result(b["x"] + 0.001, b["y"])]))
    assert list(film.states().values()) == ["open", "measured"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (result(outputs={"ot": 1}), '[1]: unknown output "ot"; did you mean "out"?'),
        (result(parameters={"x": 1}), 'missing for "y"'),
        (result(parameters={"x": 1, "y": 1, "Y": 1}), 'unknown parameter "Y"'),
        (result(x=float("nan")), '"x" should be a finite number'),
        (result(x=10**400), '"x" should be a finite number'),
        (result(x=True), '"x" should be a finite number'),
        (result(out="nan"), "[1].outputs.out: should be a valid number"),
        (result(out=True), "should be a number"),
        (result(std={"out": -1}), "0 or more"),
        (result(suggestion=10**9), "has none with the id"),
        (result(metadata={"a": [float("nan")]}), "NaN"),
        (result(metadata={"a": "\0"}), "NUL"),
        (result(time="2026-01-01T12:00:00"), "timezone"),
        (result(output={}), 'did you mean "outputs"'),
        (3, "JSON object"),
    ],
)
def test_one_bad_result_stores_nothing(lab, bad, message):
    film = lab()
    good = {"suggestion": film.one()["id"], "outputs": {"out": 1}}
    assert message in detail(film.post(content=json.dumps([good, bad])), 422)
    assert (film.rows(), list(film.states().values())) == ([], ["open"])


def test_positions_that_cannot_be_modelled_are_stored_with_a_warning(lab):
    film = lab([axis("x", 1, 10, scale="log"), SOLVENT])
    places = [(10.5, "water"), (0, "water"), (1e3, "water"), (2, "oil")]
    rows = [{"parameters": {"x": x, "solvent": s}, "outputs": {"out": 1}} for x, s in places]
    answer = body(film.post(rows), 201)
    assert [warning[:3] for warning in answer["warnings"]] == ["[1]", "[2]", "[3]"]
    assert [row["parameters"] for row in film.rows()] == [row["parameters"] for row in rows]
    assert body(film.get("/model"))["outputs"]["out"]["modelled"] == 1
    assert len(film.ask(3)) == 3


@pytest.mark.parametrize("missing", ["NaN", "Infinity", "null", "1e999"])
def test_a_value_that_is_not_a_number_is_a_failure_and_the_campaign_goes_on(lab, missing):
    film = lab(goal="maximize")
    film.run(lambda x, y: x + y, 12)
    point = film.one()
    body(film.post(content=f'{{"suggestion": {point["id"]}, "outputs": {{"out": {missing}}}}}'))
    later = film.run(lambda x, y: x + y, 7)

    assert (film.rows()[12]["failed"], film.rows()[12]["outputs"]) == (True, {"out": None})
    assert point["parameters"] not in [each["parameters"] for each in later]
    assert body(film.get("/model"))["outputs"]["out"]["modelled"] == 19


def test_numbers_come_back_bit_for_bit_in_pages(lab):
    film, rng = lab(), np.random.default_rng(0)
    points, values = rng.uniform(size=(5, 2)), [5e-324, -0.0, 0.1 + 0.2, 1.7e308, 1 / 3]
    film.load(points, values)
    first, rest = (body(film.get("/measurements", after=after, limit=3)) for after in (0, 3))
    rows = first["measurements"] + rest["measurements"]
    assert (first["more"], rest["more"]) == (True, False)
    assert [row["outputs"]["out"].hex() for row in rows] == [value.hex() for value in values]
    assert [row["parameters"] for row in rows] == film.points(points)


def test_exclusion_is_reversible_by_id_range_and_time(lab):
    film = lab()
    body(film.post([result(out=k, time=f"2026-05-0{k}T00:00:00Z") for k in (1, 2, 3, 9)]))
    assert body(film.patch("/measurements/4", excluded=True))["outputs"] == {"out": 9}
    assert film.predict([[0.5, 0.5]])["mean"] == pytest.approx(2, abs=0.1)

    since = "2026-05-02T02:00:00+02:00"
    assert body(film.patch("/measurements", excluded=True, from_time=since)) == {"changed": 2}
    assert film.predict([[0.5, 0.5]])["mean"] == pytest.approx(1)
    assert body(film.patch("/measurements", excluded=False, from_id=2, to_id=3)) == {"changed": 2}
    assert [row["excluded"] for row in film.rows()] == [False, False, False, True]
    assert body(film.get())["measurements"] == 3
    detail(film.patch("/measurements", excluded=True), 422)
    detail(film.patch("/measurements/5", excluded=True), 404)


def test_a_table_is_matched_by_name_and_known_when_it_comes_again(lab):
    film, table = lab(), "\ufeffout,note,y,out.std,x\r\n1.5,a,0.2,0.1,0.9\r\n,b,0,,0\r\n2,,1,,0\r\n"
    answer = body(film.csv(table), 201)
    assert answer["ids"] == [1, 2]
    assert '"note"' in answer["warnings"][0]
    assert "on lines 3" in answer["warnings"][1]
    first = film.rows()[0]
    assert (first["parameters"], first["std"]) == ({"x": 0.9, "y": 0.2}, {"out": 0.1})
    assert first["metadata"] == {"note": "a"}

    again = body(film.csv(table), 200)
    assert again["ids"] == [1, 2]
    assert "stored before" in again["warnings"][-1]
    assert body(film.csv(table, {"Idempotency-Key": "new"}), 201)["ids"] == [3, 4]


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ("x,y,out\n1,1,1\n1,one,1", 422, 'line 3, column 2 "y": "one" should be a number'),
        ("x,y,out\n1,1,1_0", 422, 'line 2, column 3 "out"'),
        ("x,y,out\n1,1,1,5", 422, "line 2 has 4 cells"),
        ("x,y,out\n1,,1", 422, 'line 2, column 2 "y": a value is needed'),
        ("x,y,out,out\n1,1,1,1", 422, "appears 2 times"),
        ("x,out\n1,1", 422, 'no column "y"'),
        ("x,y,out\n", 422, "no measurement"),
        ("", 422, "no column"),
        ('x,y,out\n1,1,"1', 400, "not valid CSV"),
        (b"x,y,out,\xb0C\n1,1,1,1", 400, "UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(lab, table, status, message):
    film = lab()
    assert message in detail(film.csv(table), status)
    assert film.rows() == []


def test_an_export_imports_again_without_loss_and_holds_no_formula(lab):
    original, copy = (lab([axis("@x"), SOLVENT]) for _ in range(2))
    waiting = copy.one()
    extras = [
        {"std": {"out": 0.1}, "seconds": 2.5, "metadata": {"scan": [1, {"é": None}]}},
        {"outputs": {}},
        {"excluded": True},
        {"failed": True},
    ]
    rows = [
        {"parameters": {"@x": -1 / 3, "solvent": label}, "outputs": {"out": -0.1 - 0.2}} | extra
        for label, extra in zip(SOLVENT["values"], extras, strict=True)
    ]
    body(original.post(rows))
    original.tell(original.one(), 1.0)

    text = original.get("/measurements", format="csv").text
    body(copy.csv(text), 201)

    assert text.startswith("'@x,")
    assert ",'=1+1," in text
    assert copy.rows()[:4] == original.rows()[:4]
    assert copy.rows()[4] | {"suggestion": 0} == original.rows()[4] | {"suggestion": 0}
    assert copy.rows()[4]["suggestion"] in (None, waiting["id"])


def test_a_tables_suggestion_is_settled_only_at_its_position(lab):
    film = lab()
    a, b = film.ask(2)
    x, y = a["parameters"].values()
    body(film.csv(f"x,y,out,_suggestion\n{x},{y},1,{a['id']}\n{x},{y},2,{b['id']}\n"))
    assert film.states() == {a["id"]: "measured", b["id"]: "open"}
