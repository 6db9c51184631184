"""One short clip, and the many kinds of file that an archive might keep it as.

Each picture shows its own number as two grey squares, so a test can tell exactly which it got.
"""

import subprocess
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np

from pipeline.decode import Decoder
from tests.drawing import Line, encode, pictures

FPS, SECONDS, SIZE = 25, 6, (480, 270)
LINES = [
    Line("Gate 12 is open", 1, 2, at=(40, 200)),
    Line("Harbour lights", 2.4, 4.4, at=(200, 120)),
    Line("Last call", 5, 6, at=(300, 200)),
]
X264 = "-c:v libx264 -preset veryfast -crf 20 -x264-params keyint=25:bframes=3:b-adapt=0:scenecut=0"
X265 = "-c:v libx265 -preset ultrafast -crf 20 -x265-params log-level=0:keyint=25:pools=none"
MPEG2 = "-c:v mpeg2video -q:v 3 -bf 2 -g 12"
SOUND = "-f lavfi -i anullsrc=r=48000:d=7"
LONG_GOP = X264.replace("keyint=25", "keyint=100")
SQUARE, STEP, BASE = 40, 16, 13


def draw_master(path):
    def numbered():
        for number, picture in enumerate(pictures(LINES, SECONDS, SIZE, FPS)):
            for place, digit in enumerate(divmod(number, BASE)):
                picture[:SQUARE, place * SQUARE : (place + 1) * SQUARE] = 24 + STEP * digit
            yield picture

    return encode(path, numbered(), FPS, options={"preset": "ultrafast", "qp": "0"})


def number_of(frame):
    height, width = frame.luma.shape
    y = round(SQUARE / 2 * height / SIZE[1])
    xs = (round((place + 0.5) * SQUARE * width / SIZE[0]) for place in (0, 1))
    greys = (int(frame.luma[y, x]) for x in xs)
    if not frame.coding[1]:
        greys = ((grey - 16) * 255 / 219 for grey in greys)
    high, low = (round((grey - 24) / STEP) for grey in greys)
    return high * BASE + low


def decode(path, start=0.0, effort="thorough", stream=0, most=None, ahead=False):
    """The decoder, and the times, durations and numbers of its frames."""
    with Decoder(str(path), stream, start, effort, ahead=ahead) as decoder:
        seen = [(frame.time, frame.duration, number_of(frame)) for frame in islice(decoder, most)]
    return decoder, np.array(seen).reshape(-1, 3).T


def ffmpeg(arguments, output):
    command = ["ffmpeg", "-v", "error", "-nostdin", *arguments.split(), "-threads", "1", output]
    subprocess.run(command, check=True, cwd=Path(output).parent)
    return output


@dataclass(frozen=True)
class Kind:
    """ffmpeg's options for making it from the master. Several sets are joined byte for byte."""

    options: str | tuple[str, ...]
    delay: float = 0
    """Seconds before the first picture."""
    size: tuple[int, int] = SIZE
    remux: str = ""
    """Options for a second pass, which copies the stream."""

    def make(self, master, path):
        parts = [self.options] if isinstance(self.options, str) else self.options
        data = b""
        for number, options in enumerate(parts):
            inputs = "" if "{}" in options else "-i {} "
            part = path.with_name(f"{number}-{path.name}")
            data += ffmpeg((inputs + options).replace("{}", master.name), part).read_bytes()
        if self.remux:
            return ffmpeg(f"-i {part.name} -c copy {self.remux}", path)
        path.write_bytes(data)
        return path


def halves(codec, second=""):
    return f"-t 3 {codec}", f"-ss 3 -i {{}} {codec} {second}"


HELD = "-vf select='not(between(n,26,49)+between(n,61,109))' -fps_mode passthrough"
WEAVE = "-vf scale=720:576,setsar=64/45,setfield=tff"

TIMES = {
    "clean.mp4": Kind(X264),
    "open-gop.mp4": Kind(X264 + ":open-gop=1"),
    "no-pyramid.mkv": Kind(X264.replace("bframes=3", "bframes=8:b-pyramid=none")),
    "edit-list.mp4": Kind(
        f"-vf tpad=start=37 -output_ts_offset -1.48 {LONG_GOP}", remux="-copyts"
    ),
    "late-start.mkv": Kind(f"{X264} -output_ts_offset 100"),
    "hevc.mp4": Kind(X265),
    "av1.mp4": Kind("-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 20 -g 25"),
    "browser.webm": Kind("-c:v libvpx -deadline realtime -b:v 1M -g 40 -live 1"),
    "flash.flv": Kind(X264),
    "windows.wmv": Kind("-c:v wmv2 -q:v 2"),
    "h264.avi": Kind(X264),
    "xvid.avi": Kind("-c:v mpeg4 -vtag XVID -q:v 2 -bf 2"),
    "motion-jpeg.avi": Kind("-c:v mjpeg -q:v 3"),
    "raw.h264": Kind(X264),
    "raw.hevc": Kind(X265),
    "broadcast.ts": Kind(f"{LONG_GOP} -output_ts_offset 50000"),
    "wrapping.ts": Kind(f"{MPEG2} -output_ts_offset 95440"),
    "sound-first.ts": Kind(f"{SOUND} -itsoffset 1 -i {{}} -map 1 -map 0 {X264} -c:a pcm_bluray "
                           "-mpegts_m2ts_mode 1 -fps_mode passthrough", delay=1),
    "dvd.vob": Kind(MPEG2),
    "h264.mpg": Kind(X264),
    "reset.ts": Kind(halves(X264)),
    "jump.ts": Kind(halves(MPEG2, "-output_ts_offset 90000")),
    "repeat.ts": Kind(halves(X264, "-output_ts_offset 2")),
    "continuous.ts": Kind(halves("-c:v mpeg2video -q:v 3", "-output_ts_offset 3.04")),
    "reset.vob": Kind(halves(MPEG2)),
    "tape.dv": Kind("-vf scale=720:576 -aspect 16:9 -timecode 10:00:00:00", size=(1024, 576)),
    "interlaced.mxf": Kind(
        f"{WEAVE} {MPEG2} -flags +ilme+ildct -timecode 10:00:00:00", size=(1024, 576)
    ),
    "prores.mov": Kind("-c:v prores -profile:v 1 -timecode 10:00:00:00"),
}  # fmt: skip

PICTURES = {
    "anamorphic.mkv": Kind(f"-vf scale=360:270,setsar=4/3 {X264}"),
    "turned-90.mp4": Kind(f"-vf transpose=clock {X264}", remux="-metadata:s:v rotate=90"),
    "turned-180.mp4": Kind(f"-vf hflip,vflip {X264}", remux="-metadata:s:v rotate=180"),
    "turned-270.mov": Kind(f"-vf transpose=cclock {X264}", remux="-metadata:s:v rotate=270"),
    "ten-bit.mkv": Kind(f"{X264} -pix_fmt yuv422p10le"),
    "rgb.mov": Kind("-c:v qtrle"),
    "grey.mkv": Kind("-c:v ffv1 -pix_fmt gray"),
    "full-range.mp4": Kind(f"{X264} -pix_fmt yuvj420p"),
    "odd-size.mkv": Kind("-vf scale=481:271 -c:v ffv1", size=(481, 271)),
    "size-change.ts": Kind(halves(X264, "-vf scale=400:226")),
}

SCREEN_RECORDINGS = {
    "held.mp4": Kind(f"{HELD} {X264}"),
    "held.mkv": Kind(f"{HELD} {X264}"),
    "held.avi": Kind(f"{HELD} -c:v mjpeg -q:v 3"),
}
"""The pictures at 1.0 s and 2.4 s stay for as long as their text does."""

PQ = "lutyuv=y=16+(val-16)*0.4+40:u=128+(val-128)/3:v=128+(val-128)/3"  # about what PQ makes of it

OTHERS = {
    "hdr.mkv": Kind(f"-vf {PQ} {X264} -pix_fmt yuv420p10le -color_trc smpte2084"),
    "new-ids.ts": Kind(halves(X264, "-mpegts_start_pid 500")),
    "paletted.gif": Kind("-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"),
    "cover-art.mp4": Kind(f"-map 0 -map 0 {X264} -c:v:0 png -filter:v:0 trim=end_frame=1 "
                          "-disposition:v:0 attached_pic"),
}  # fmt: skip

KINDS = TIMES | PICTURES | SCREEN_RECORDINGS | OTHERS


def position_at(path, seconds):
    """The byte at which the picture that is decoded at that time begins."""
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        packets = [p for p in container.demux(stream) if p.size]
        later = packets[round(seconds * stream.guessed_rate) :]
        return next(packet.pos for packet in later if packet.pos is not None)


def cut_off(path, seconds, folder):
    (copy := folder / path.name).write_bytes(path.read_bytes()[: position_at(path, seconds) + 99])
    return copy


def zeroed(path, start, end, folder):
    data = bytearray(path.read_bytes())
    first, last = position_at(path, start) + 40, position_at(path, end) + 40
    data[first:last] = bytes(last - first)
    (copy := folder / path.name).write_bytes(data)
    return copy
