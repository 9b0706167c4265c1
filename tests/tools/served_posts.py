"""A small forum, and a server for it."""

import csv
import json
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from command_case import BINARY

HOSTILE = "😀 <script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\"> Mallory &amp; co"
LONG = "é" * 5000 + " needle " + "😀" * 5000
# Filtering by frequency would leave little of so few posts.
WORD_FLAGS = ["--min-df=1", "--max-df=1"]


def posts():
    """Ten days of March: each has six posts on Acme, three on Globex, and one on both."""
    for day in range(1, 11):
        for hour in range(6):
            topic = "battery" if hour < 4 else "recall" if day > 5 else "screen"
            yield f"2024-03-{day:02} {hour + 8:02}:30", "phones", f"Acme: the {topic}, item{day}{hour}"
        for hour in range(3):
            yield f"2024-03-{day:02} {hour + 8:02}:45", "chat, other", "Globex and its battery, by 電訊盈科"
        yield f"2024-03-{day:02} 20:00", "deals", "Acme or Globex? Battery, I say" if day < 5 else "Globex or Acme"
    yield "2024-03-10 21:00", "<b>bold</b>", HOSTILE
    yield "2024-03-10 22:00", "deals", LONG


@contextmanager
def forum_index(*flags):
    with tempfile.TemporaryDirectory() as folder:
        table, index = Path(folder, "posts.csv"), Path(folder, "forum.index")
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("time", "board", "text"), *posts()])
        flags = flags or ("--time-column=time", "--timezone=Asia/Hong_Kong", "--keep-columns=board")
        command = [BINARY, "terms", "index", table, "--text-column=text", *flags, "-o", index]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        yield str(index)


class Server:
    """Runs on a free port while in a with statement."""

    def __init__(self, index, *flags):
        command = [BINARY, "terms", "serve", index, "--port=0", *WORD_FLAGS, *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.banner = "".join(self.process.stdout.readline() for _ in range(3))
        assert "http://" in self.banner, self.process.communicate()
        self.url = self.banner.split()[-1]
        self.port = urlsplit(self.url).port

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.send_signal(signal.SIGINT)
        self.errors = self.process.communicate()[1]

    def request(self, target, method="GET", **options):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, target, **options)
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def api(self, route, status=200, **parameters):
        answered, _, body = self.request(f"/api/{route}?{urlencode(parameters, doseq=True)}")
        assert answered == status, (answered, body)
        return json.loads(body)
