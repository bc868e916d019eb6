"""Constraints and files, sound and damaged: each is taken or refused, and none fails or hangs."""

import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.api import axis, definition, detail

PARAMETERS = [
    axis("x"),
    axis("y", 1, 9, type="integer"),
    {"name": "c", "type": "categorical", "values": ["a", "b"]},
]
ATOMS = "x y c `x` pi 0 1 0.5 -1 1e308 1e999 1e-320 0x10 1_0 1j True None 'a' \"b\" b'a' ... f'{x}'"
OPERATORS = "+ - * / // % ** < <= > >= == != and or in is if @ ^ & , . := for lambda"
SHAPES = "({}) -{} not({}) abs({}) sqrt({}) log({}) exp({}) min({},x) max(*{}) [{}] x[{}] ({}).a"
MARKS = [*"()[]{}`'\"\\#\n\t\0;:=!$µ²", "_name0_", "9" * 400, "not " * 300, "-" * 1000]
TITLES = "x y c out out.std _id _time _seconds _suggestion _failed _excluded _metadata x(mm)"
VALUES = "a 0 1 -1 0,5 1.000,5 1e999 1e-999 nan inf n/a 5% true null {} [ #S #L # % ² ٣"
CELLS = [
    *TITLES.split(),
    *VALUES.split(),
    *["", " ", '"', '""', "\0", "\r", "\n", "\ufeff", "9" * 5000, '{"a":NaN}', "2024-02-30"],
    *["0001-01-01T00:00:00+14:00", "9999-12-31 23:59:60", "1.5 mm", "1 ± 2", "=1+1"],
]

formulas = st.recursive(
    st.sampled_from(ATOMS.split()),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(OPERATORS.split()), inner)
        | st.builds(str.format, st.sampled_from(SHAPES.split()), inner)
    ),
    max_leaves=6,
)
comparisons = st.builds("{} {} {}".format, formulas, st.sampled_from(["<", ">=", "=="]), formulas)
debris = st.lists(st.sampled_from([*ATOMS.split(), *OPERATORS.split(), *MARKS])).map("".join)
pieces = st.sampled_from([*CELLS, *",;\t|"]).map(str.encode) | st.binary(max_size=4)


@st.composite
def damaged(draw, content):
    """Replace a few spans."""
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.sampled_from(range(len(content) + 1)))
        piece = draw(pieces)
        end = start + draw(st.just(len(piece)) | st.integers(0, 6))
        content = content[:start] + piece + content[end:]
    return content


@st.composite
def tables(draw):
    extra = draw(st.lists(st.sampled_from(CELLS), max_size=3))
    cells = [st.just(sound) | st.sampled_from(CELLS) for sound in ["0.5", "2", "a", "1", *extra]]
    rows = [["x", "y", "c", "out", *extra], *draw(st.lists(st.tuples(*cells), max_size=4))]
    return "\n".join(map(draw(st.sampled_from(",;\t| ")).join, rows)).encode()


def workbook_parts():
    book = openpyxl.Workbook()
    for row in ["x", "y", "c", "out"], [0.5, 2, "a", 1.5], [0.1, 3, "b", 2.5]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "theme" not in name}


@st.composite
def workbooks(draw, parts):
    hit = draw(st.just("xl/worksheets/sheet1.xml") | st.sampled_from(sorted(parts)))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, draw(damaged(content)) if name == hit else content)
    return file.getvalue()


def check(answer):
    if not answer.is_success:
        assert answer.status_code in (400, 413, 422), answer.text
        detail(answer, answer.status_code)
    return answer.is_success


@pytest.mark.parametrize("field", ["constraints", "validity"])
def test_expressions(http, effort, field):
    outcomes = set()

    @effort(20)
    @given(comparisons | formulas | debris | st.text())
    def send(text):
        http.within(megabytes=200, cpu_seconds=10)
        outcomes.add(check(http.post("/campaigns", json=definition(PARAMETERS, **{field: [text]}))))

    send()
    assert outcomes == {True, False}


@pytest.mark.parametrize("kind", ["table", "csv", "jsonl", "spec", "xlsx", "nexus"])
def test_files(http, lab, effort, kind):
    film, outcomes = lab(PARAMETERS), set()
    film.csv("x,y,c,out,out.std,note\n0.5,2,a,1.5,0.1,fine\n0.25,3,b,2.5,0.2,\n").raise_for_status()
    if kind == "table":
        files = tables()
    elif kind == "xlsx":
        files = workbooks(workbook_parts())
    elif kind == "spec":
        files = damaged(b"#F a\n#O0 y  c\n\n#S 1 ascan\n#P0 2 a\n#L x  y  c  out\n0.5 2 a 1\n")
    else:
        files = damaged(film.get("/measurements", format=kind).content)

    @effort(1 if kind == "nexus" else 20)  # Each NeXus file starts a process.
    @given(files, st.sampled_from(["utf-8", "utf-8", "cp1252", "utf-16", "unicode_escape", "hex"]))
    def send(content, encoding):
        http.within(megabytes=200, cpu_seconds=10)
        headers = {"Content-Type": "text/csv"}
        outcomes.add(check(film.post(content=content, headers=headers, encoding=encoding)))

    send()
    assert True in outcomes
    for format in "json", "csv", "jsonl":  # What was taken can be given back.
        film.get("/measurements", format=format).raise_for_status()
