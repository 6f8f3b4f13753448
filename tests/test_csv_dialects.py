"""CSV as people save it reads the same as a clean file, or is refused with the reason."""

import csv
import gzip
import io
import random
from pathlib import Path

import pytest

from support import run
from table_files import prepared_columns, read, refusal, summary, write

CLEAN = "size,city,y\n1234.5,Oslo,1\n-0.25,São Paulo,0\n3,Oslo,1\n"
COLUMNS = {"size": [1234.5, -0.25, 3], "city": ["Oslo", "São Paulo", "Oslo"], "y": [1, 0, 1]}
SEMICOLONS = CLEAN.replace(",", ";")

SAME_AS_CLEAN = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("-0.25", '"-0,25"'),
    "money": CLEAN.replace("1234.5", '"$1,234.50"').replace("-0.25", "($0.25)"),
    "percent and minus sign": CLEAN.replace("-0.25", "\u221225%"),
    "fortran": CLEAN.replace("1234.5", "1.2345D+03"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n3", '\n" 3\u00a0"'),
    "title": "Survey of 2024, by us\n\n" + CLEAN,
    "padded title": "Survey,,\nYear,2024,\n,,\n" + CLEAN,
    "excel's sep line": "sep=;\n" + SEMICOLONS,
    "comments": "# made by a, b, c\n" + CLEAN.replace("\n3", "\n# restart\n3") + "# end\n",
    "header in a comment": "# run 7\n# " + CLEAN,
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in rows": CLEAN.replace("1\n", "1,\n").replace("0\n", "0,\n"),
    "aligned": '#  size  city  y\n 1234.5 \t Oslo  1\n  -0.25  "São Paulo" 0 \n 3 Oslo 1\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in parts": b"".join(gzip.compress(line.encode()) + b"\0" for line in CLEAN.splitlines(1)),
    "units": CLEAN.replace("y\n", "y\nm,,kg\n"),
    "units, and how they were measured": CLEAN.replace("y\n", "y\n1/s,name,%\n\n,,Avg\n"),
    "a unit in brackets": CLEAN.replace("y\n", "y\n[m],name,\n"),
    "spaces, then a tab": 'size city y\n1234.5  Oslo\t1\n-0.25 "São Paulo"\t0\n3  Oslo\t1\n',
}


@pytest.mark.parametrize("kind", SAME_AS_CLEAN)
def test_reads_like_a_clean_file(kind):
    assert read(SAME_AS_CLEAN[kind]) == COLUMNS


@pytest.mark.parametrize("encoding", ["cp1252", "UTF-16"])
def test_other_encodings_need_naming(encoding):
    assert "--encoding" in refusal(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), "--encoding", encoding) == COLUMNS


def test_a_pipe_is_read():
    run("ffnn_prepare", "/dev/stdin", "-o", "data.h5", input=CLEAN)
    assert prepared_columns() == COLUMNS


def test_quotes():
    text = 'note,y\n"a, ""b""\nc",1\n5" disk,2\n'
    assert read(text) == {"note": ['a, "b"\nc', '5" disk'], "y": [1, 2]}


def test_quotes_in_a_bare_cell_are_text():
    assert read('note,y\nsay "a" "b",1\n')["note"] == ['say "a" "b"']


def test_the_last_letter_is_decoded():
    text = "y,town\n1,Hue"  # in this encoding, an accent could follow the e
    assert read(text, "--encoding", "cp1258")["town"] == ["Hue"]


def test_a_number_and_a_time_are_not_libsvm():
    assert read("5 12:30\n6 13:00\n", "--no-header") == {"1": [5, 6], "2": [45000, 46800]}


def test_a_comment_of_units_below_a_comment_of_names():
    text = "#day speed\n#d m/s\n1 2.5\n2 3.5\n"
    assert read(text, "--target", "speed") == {"day": [1, 2], "speed": [2.5, 3.5]}


def test_a_cell_may_start_with_a_hash():
    rows = "#ff0000,1\nblue,2\n#00ff00,3\n"
    assert read("colour,y\n" + rows)["colour"] == ["#ff0000", "blue", "#00ff00"]
    assert read(rows, "--no-header")["2"] == [1, 2, 3]


@pytest.mark.parametrize("text", [",a,y\n0,5,6\n1,7,8\n", '"a" "y"\n"1" 5 6\n"2" 7 8\n'])
def test_the_index_of_pandas_and_r_is_left_out(text):
    assert "left out (no name, like a row index)" in summary(text, "--target", "y")
    columns = prepared_columns()
    assert (columns["a"], columns["y"]) == ([5, 7], [6, 8])


def test_a_first_row_of_numbers_is_not_a_header():
    text = "400,500,setosa\n1,2,virginica\n3,4,setosa\n"
    assert "--no-header" in refusal(text)
    assert read(text, "--no-header")["1"] == [400, 1, 3]
    assert read(text, "--header")["400"] == [1, 3]


def test_a_named_target_tells_the_header_from_a_title():
    assert read("Made by,us\na,y\n1,2\n3,4\n", "--target", "y") == {"a": [1, 3], "y": [2, 4]}


def test_a_named_target_shows_that_numbers_are_names():
    assert read("400,500,kind\n1,2,a\n3,4,b\n", "--target", "kind")["500"] == [2, 4]


@pytest.mark.parametrize("text, option, choices", [
    ("a;y\n1.234;1\n", "--decimal", {".": 1.234, ",": 1234}),
    ("a\tb\tc\n1.234\t0.5\tu\n2\t1\t1,2\n2\t1\tu\n", "--decimal", {".": 1.234}),
    ('a,y\n"1,234",1\n', "--decimal", {".": 1234, ",": 1.234}),
    ("a,y\n01/02/1970,1\n", "--date-order", {"dmy": 31 * 86400, "mdy": 86400}),
])
def test_what_is_ambiguous_names_its_option(text, option, choices):
    message = refusal(text)
    assert option in message and "line 2" in message
    for choice, value in choices.items():
        assert read(text, option, choice)["a"][0] == value


@pytest.mark.parametrize("content, expected", [
    ("", "is empty"),
    ("a,y\n", "no rows"),
    ("a,b,y\n1,2,3\n4,5,6\n7,8\n", "line 4: the row has 2 cells"),
    ('a,y\n"x\ny",1\nz,2\nu,2\nv,w,3\n', "line 6: the row has 3 cells"),
    ("a,b,c,y\n1,2\n3,4\n", "line 2: the row has 2 cells"),
    ('a,y\n1,2\n"3,4\n5,6\n', "line 3: a quote is never closed"),
    ('a,y\nu,1\nv,1\n"big" dog,2\n"small" cat,3\n', "line 4: there is text after a closing quote"),
    ("id,a,y\n1,2,3,\n2,5,6,7\n3,8,9,\n", "line 3: the row has 4 cells"),
    ("a,b,y\n0.5,2,3,4\n1.5,5,6,7\n", "line 2: the row has 4 cells"),
    ("a,b,y\n1,2,3,4\n1,5,6,7\n", "line 2: the row has 4 cells"),
    ("a,b\n<0.1,<0.2\n1,2\n3,4\n", "line 2, column 'a': '<0.1' is not a number"),
    ("a,b\nm,5\n1,2\n3,4\n", "line 2, column 'a': 'm' is not a number"),
    ('n\ta\nu\t1\nv\t1\n"\t2\n"\t3\n', "line 4: a quote that is not closed"),
    ('a,n\n1,u\n1,v\n2,"\n3,w\n4,"\n', "line 4: a quote that is not closed"),
    ('n\ta\nu\t1\nv\t1\n"big\t2\n5"\t3\n', "line 4: a quote that is not closed"),
    ('a,y\nu,1\nv,1\n"big" "dog",2\n', "line 4: there is text after a closing quote"),
    (gzip.compress(CLEAN.encode(), mtime=0) + b"4,Oslo,1\n", "goes on after its gzip data"),
    ("1\n-1 3:0.5 7:1\n+1 1:2\n", "LIBSVM"),
    ("2 qid:1 1:10\n", "LIBSVM"),
    ("% notes\n\n@RELATION iris\n@data\n1,2\n", "ARFF"),
    ('# gmx\n@    title "Energy"\n0 1.5\n', "xvg"),
    ('{"a": 1, "y": 2}\n', "JSON"),
    (b"ARROW1\0\0\xff\xff", "Feather"),
    (b"FEA1\0\0\0\0", "ffnn.prepare(pandas.read_feather(...), 'data.h5')"),
    (b"PK\x03\x04" + bytes(26) + b"x.npy", ".npz"),
    ("a,a,y\n1,2,3\n", "both named 'a'"),
    ("shop,y\nA,1\nB,2\nTotal,3\n", "line 4: the last row looks like a total"),
    (gzip.compress(CLEAN.encode())[:-10], "cut short"),
    (b"PK\x03\x04 and more", "save the sheet as CSV"),
    (b"CDF\x01\0\0\0\0", "netCDF already"),
])
def test_bad_files(content, expected):
    assert expected in refusal(content)


def test_limits():
    assert "limit of 8 MB" in refusal('a,y\n1,2\n"' + "x\n" * 5_000_000)
    names = ",".join(f"c{i}" for i in range(100_001))
    assert "limit of 100000" in refusal(names + "\n" + ",".join("1" * 100_001) + "\n")


def test_rows_longer_than_a_piece():
    long = "word\n" * 300_000
    assert read(f'note,y\na,1\n"{long}",2\nb,3\n') == {"note": ["a", long, "b"], "y": [1, 2, 3]}


def random_column(rng, rows):
    words = ["a,b", "c;d", 'say "e"', "two\nlines", "tab\there", "ünï", "plain"]
    make = rng.choice([
        lambda: rng.randint(-10**6, 10**6),
        lambda: rng.gauss(0, 1) * 10.0 ** rng.randint(-30, 30),
        lambda: round(rng.uniform(-100, 100), 2),
        lambda: rng.choice(words),
    ])
    return [None if rng.random() < 0.1 else make() for _ in range(rows)]


@pytest.mark.parametrize("seed", range(24))
def test_a_random_table_in_a_random_dialect_reads_back(seed):
    rng = random.Random(seed)
    rows = 20_000 if seed < 3 else rng.randint(8, 60)  # the long ones span many pieces
    columns = {f"column {i}": random_column(rng, rows) for i in range(rng.randint(1, 6))}
    columns["y"] = [rng.randint(0, 9) for _ in range(rows)]
    delimiter, decimal, missing = rng.choice(",;\t|"), rng.choice(".,"), rng.choice(["", "NA", "?"])

    def spell(value):
        if isinstance(value, float):
            return repr(value).replace(".", decimal)
        return missing if value is None else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=rng.choice(["\n", "\r\n"]),
                        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer.writerows([["A title"]] * rng.randint(0, 2) + [list(columns)])
    writer.writerows([map(spell, row) for row in zip(*columns.values())])
    assert read(text.getvalue(), env={"OMP_NUM_THREADS": str(1 + seed % 3)}) == columns


def test_several_files_are_matched_by_name():
    files = [write("a,kind,y\n1,u,2\n", "1.csv"), write("Y;A;Kind\n4,5;3;v\n", "2.csv")]
    run("ffnn_prepare", *files, "-o", "data.h5")
    assert prepared_columns() == {"a": [1, 3], "kind": ["u", "v"], "y": [2, 4.5]}
    for other, expected in [("a,y\n1,2\n", "no column 'kind'"), ("a,b,kind,y\n1,2,u,3\n", "'b'")]:
        result = run("ffnn_prepare", files[0], write(other), "-o", "data.h5", code=2)
        assert expected in result.stderr


def test_the_output_never_replaces_an_input():
    table = write(CLEAN, "table.txt")
    assert "also an input" in run("ffnn_prepare", table, "-o", "./table.txt", code=2).stderr
    assert Path(table).read_bytes() == CLEAN.encode()
