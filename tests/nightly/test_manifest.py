import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs import tables
from jobs.manifest import LinkTemplate, load_manifest
from pipeline.errors import UsageError

CLEAN = """\
file,asset_id,title,date
news/a.mp4,0012,"Café, São Paulo",2024-03-01
b,A-7,Night news,1968-12-25
"""
FIELDS = {
    "a": {"asset_id": "0012", "title": "Café, São Paulo", "date": "2024-03-01"},
    "b": {"asset_id": "A-7", "title": "Night news", "date": "1968-12-25"},
}
VIDEOS = {"/nas/news/a.mp4": "a", "/nas/b.MXF": "b", "/nas/sport/a.mp4": "other"}


@pytest.fixture(scope="module")
def join(tmp_path_factory):
    file = tmp_path_factory.mktemp("manifest") / "catalogue.csv"

    def join(content, videos=VIDEOS):
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_manifest(file).join(videos)

    return join


def separated(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def dated(first, second):
    return CLEAN.replace("2024-03-01", first).replace("1968-12-25", second)


AS_SAVED = {
    "clean": CLEAN,
    "Excel UTF-8": separated(",").encode("utf-8-sig"),
    "Excel in Europe": f"sep=;\r\n{separated(';')}".encode("cp1252"),
    "Excel Unicode text": separated("\t").encode("utf-16"),
    "title and gaps": "Video\nExported 3 May, by hand\n,,,\n" + CLEAN.replace("\n", "\n\n"),
    "headings": CLEAN.replace("file,asset_id,title,date", " File Name ,AssetID,TITLE,Air date"),
    "Windows path": CLEAN.replace("news/a.mp4", r".\News\A.MP4"),
    "whole path": CLEAN.replace("news/a.mp4", "/nas/news/a.mp4"),
    "decomposed": CLEAN.replace("é", "e\u0301").replace("Night news", "Night\xa0news "),
    "day first": dated("01/03/2024", "25/12/1968"),
    "month first": dated("3/1/24", "12/25/68"),
    "dots": dated("01.03.2024", "25.12.1968"),
    "month names": dated("1-Mar-24", '"December 25th, 1968"'),
    "day numbers": dated("45352", "19681225"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_manifest_as_people_save_it_equals_a_clean_one(join, form):
    joined = join(AS_SAVED[form])
    assert (joined.fields, joined.problems) == (FIELDS, [])


def test_a_workbook_keeps_its_dates_and_leading_zeros(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in"])
    for name, row in {
        "News": ["news/a.mp4", 12, "Café, São Paulo", datetime.date(2024, 3, 1)],
        "Rest": ["b", "A-7", "Night news", datetime.datetime(1968, 12, 25, 21, 30)],
    }.items():
        sheet = book.create_sheet(name)
        for cells in (["Holdings"], [], ["File", "Asset ID", "Title", "Date"], row):
            sheet.append(cells)
        sheet["B4"].number_format = "0000"
    book.save(tmp_path / "catalogue.xlsx")
    assert load_manifest(tmp_path / "catalogue.xlsx").join(VIDEOS).fields == FIELDS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (dated("01/03/2024", "02/12/1968"), "line 2: 01/03/2024 may be 2024-03-01 or 2024-01-03"),
        (CLEAN.replace('"', ""), "line 2: more cells than the header"),
        (CLEAN.replace("Night", '"Night'), "line 3: a quote is opened and never closed"),
        (CLEAN.replace("title", "Date"), "two columns named date"),
        ("tape,title\n1,News\n", "no header row with a column named path"),
        ("", "no header row"),
    ],
)
def test_what_cannot_be_read_surely_is_refused_with_its_cause(join, content, cause):
    with pytest.raises(UsageError, match=cause):
        join(content)


def test_a_table_past_the_limit_is_refused(join, monkeypatch):
    monkeypatch.setattr(tables, "MOST_BYTES", 50)
    with pytest.raises(UsageError, match="the limit for a table"):
        join(CLEAN)


def test_entries_that_match_nothing_or_too_much_label_nothing(join):
    joined = join("file,title\na.mp4,Which\n2019/b.MXF,Old\nc,Gone\nb,One\nb.mxf,Two\n,Blank\n")
    assert joined.fields == {}
    assert [problem.removeprefix("catalogue.csv, ") for problem in joined.problems] == [
        "line 7: no file is given",
        "line 2: a.mp4 matches 2 videos, such as /nas/news/a.mp4 and /nas/sport/a.mp4; "
        "add its folder",
        "line 3: 2019/b.MXF matches no video, though there is /nas/b.MXF; "
        "give the end of that path",
        "line 4: c matches no video",
        "lines 5, 6: all describe /nas/b.MXF",
    ]


@pytest.mark.parametrize("root", ["D:\\", "z:/", "\\\\server\\share\\"])
def test_a_windows_drive_or_share_is_not_part_of_the_match(join, root):
    joined = join(f"file,title\n{root}Sport\\a.mp4,Final\n", {"/nas/sport/a.mp4": "v"})
    assert (joined.fields, joined.problems) == ({"v": {"title": "Final"}}, [])


def test_copies_of_one_video_are_one_match(join):
    joined = join("asset id,title\nA7,News\n", {"/x/A7.mp4": "v", "/y/A7.mp4": "v"})
    assert joined.fields == {"v": {"asset_id": "A7", "title": "News"}}


@pytest.mark.parametrize("written", ["1975", "May 1975", "unknown", "2023-02-30", "2023-25-01"])
def test_no_day_is_invented_for_part_of_a_date(join, written):
    joined = join(f"file,date\nb,{written}\n")
    assert joined.fields == {"b": {"date_as_written": written}}
    assert joined.problems == [f"catalogue.csv, line 2: {written} is not a whole date"]


@given(
    st.lists(st.dates(datetime.date(1900, 1, 1), datetime.date(2025, 1, 1)), max_size=4),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d"]),
)
def test_a_column_of_dates_is_read_rightly_or_refused(join, dates, spelling):
    rows = "".join(f"v{i},{date:{spelling}}\n" for i, date in enumerate(dates))
    try:
        joined = join(f"file,date\n{rows}", {f"/v{i}.mp4": i for i in range(len(dates))})
    except UsageError:
        assert "/" in spelling and all(date.day <= 12 for date in dates)
    else:
        assert joined.fields == {i: {"date": date.isoformat()} for i, date in enumerate(dates)}


def test_a_link_quotes_the_fields_and_keeps_the_times():
    link = LinkTemplate("https://portal.example/{Asset ID}/{stem}?t={start}", ["asset_id"])
    assert (
        link.for_video("/nas/a b.mp4", {"asset_id": "7/{end}&x"})
        == "https://portal.example/7%2F%7Bend%7D%26x/a%20b?t={start}"
    )
    assert link.for_video("/nas/a.mp4", {}) is None
    for wrong, cause in [("https://x/{asset}", "may use asset_id"), ("javascript:{stem}", "http")]:
        with pytest.raises(UsageError, match=cause):
            LinkTemplate(wrong, ["asset_id"])
