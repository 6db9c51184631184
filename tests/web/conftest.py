from dataclasses import replace

import pytest

from framegrep.archive import Archive
from framegrep.reading.text_reader import TextReader
from pipeline.store import File, Store, Video
from tests.drawing import Line, draw_video
from tests.search.corpus import apart, put
from tests.web.stores import PICTURE, add, row, serving

HOSTILE = "<img src=x onerror=document.title=1> attack \x1b[31m"


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Two videos that were really read, one of hostile words, and hits to page through."""
    folder = tmp_path_factory.mktemp("archive")
    store, reader = Store(folder / "store", create=True), TextReader(workers=1)
    news = draw_video(
        folder / "news.mp4",
        [Line("Harbour bridge reopens", 1, 3), Line("Gate 12 is open", 5, 8)],
        9,
    )
    tape = draw_video(
        folder / "tape.ts",
        [Line("Ferry strike ends", 12, 15)],
        28,
        size=(320, 240),
        codec="mpeg2video",
        options={"b": "1500k"},
    )
    for path, date in ((news, "2024-03-05"), (tape, "2024-01-20")):
        add(store, path, reader.read(path).rows, date=date, metadata={"channel": "One"})

    odd = folder / '<b>"odd"\r\nSet-Cookie: a=b \udce9.mp4'
    odd.write_bytes(news.read_bytes())
    metadata = {"note": "=HYPERLINK(1)", "channel": "<i>Two</i>", "link": "javascript:alert(1)"}
    rows = [row(HOSTILE, picture=PICTURE), row(None, 3, 4, block=1, picture=PICTURE)]
    add(store, odd, rows, id="odd", date="2023-06-01", metadata=metadata)

    captions = [*(f"Weather warning {number}" for number in range(30)), "Weather warn1ng ends"]
    rows = [
        replace(one, picture=PICTURE, role="ticker" if one.block < 4 else "subtitle")
        for one in apart(*captions)
    ]
    put(store, "gone", rows[:-1], date="2024-02-11", category="forecasts")
    put(store, "gone-too", rows[-1:], date="2024-03-01")
    broken = File(f"{folder}/", "broken.mp4", 0, 0)
    store.catalogue.put([Video(id="bad", files=(broken,), state="failed", reason="it is empty")])
    return Archive(store.location)


@pytest.fixture(scope="session")
def client(archive):
    with serving(archive) as client:
        yield client


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", create=True)
