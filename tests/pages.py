"""Making a report and reading it."""

import csv
import html
import re
from pathlib import Path

import numpy as np

from runs import write_hdf5
from support import run

SMALL = dict(hidden=8, bins=0, epochs=4, batch_size=50, optimizer="adamw", threads=1)


class Page:
    def __init__(self, *arguments):
        assert run("ffnn_report", *arguments).stderr == ""
        self.source = Path("report.html").read_text()
        self.texts = [html.unescape(text) for text in re.findall(r">([^<>]+)<", self.source)]
        self.figures = {html.unescape(title): svg for title, svg in
                        re.findall(r"<figcaption><b>(.*?)</b>(.*?)</svg>", self.source, re.S)}

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]

    def marks(self, figure, kind):
        return len(re.findall(rf'id="f\d+-{kind}-', self.figures[figure]))

    def tables(self):
        """Each one's rows, as the cells' texts by their headers."""
        def cells(row):
            return [html.unescape(" ".join(re.sub("<[^>]*>", " ", cell).split()))
                    for cell in re.findall("<t[hd]>(.*?)</t[hd]>", row)]
        tables = [[cells(row) for row in re.findall("<tr>(.*?)</tr>", table)]
                  for table in re.findall("<table>(.*?)</table>", self.source)]
        return [[dict(zip(header, row)) for row in rows] for header, *rows in tables]


def svg_texts(svg):
    return [html.unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)</text>", svg)]


def curve(rows=400):
    x = np.linspace(-1, 1, rows)
    return write_hdf5("data.h5", x=x[:, None], y=np.sin(x))


def read_table():
    with open("runs.csv", newline="") as file:
        return list(csv.DictReader(file))
