"""Drives Producer.java, producer.php or producer.c, and keeps what it reports.

Each reads one command a line, and writes every failure's text to standard error.

send FIRST COUNT FORM BYTES   sends tasks, jobs, plain messages or a mix, each padded with SECRET,
                              and prints `NUMBER OUTCOME KIND MILLISECONDS` as each one ends
call                          sends tasks.add(2, 3), prints `answer sent`, then `answer RESULT`
receive                       acknowledges one message, and prints `answer BODY`
time CALL MILLISECONDS        makes a call with that timeout, and prints `answer KIND MILLISECONDS`:
                              how it failed, or `-`, and how long it took

A failed `call` or `receive` answers with the kind of its error. The C program can only send.
"""

import itertools
import os
import re
import subprocess
from collections import Counter, deque
from pathlib import Path

from lab.process import wait_until

SECRET = "hunter2"
# How late a call may end. The core needs 0.1 s; the rest is for a wait for a processor.
GRACE = 0.5
ID = re.compile(rb"00000000-0000-4000-8000-(\d{12})")
_firsts = itertools.count(0, 10**6)


class Producer:
    def __init__(self, command, folder, env):
        output, self.log = folder / "output", folder / "log"
        with output.open("wb") as stdout, self.log.open("wb") as stderr:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *command],
                env={**os.environ, **env},
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                bufsize=0,
            )
        self._output, self._unfinished, self._answers = output.open(), "", deque()
        self.asked, self.outcomes, self.longest = 0, {}, 0.0
        self.totals, self.kinds = Counter(), Counter()

    def close(self):
        self.process.kill()
        self.process.communicate()
        self._output.close()
        log = self.log.read_text()
        assert SECRET not in log, log[: log.find(SECRET) + 200][-2000:]

    def tell(self, command):
        self.process.stdin.write(f"{command}\n".encode())

    def start(self, count, form="mix", padding=100):
        """Starts so many sends, and gives their numbers."""
        first = next(_firsts)
        self.asked += count
        self.tell(f"send {first} {count} {form} {padding}")
        return range(first, first + count)

    def send(self, count=1, form="task"):
        """The outcomes of so many sends, as a set."""
        numbers = self.start(count, form)
        self.wait(self.is_idle, "every send to be reported")
        return {self.outcomes[number] for number in numbers}

    def recover(self, form="mix"):
        wait_until(lambda: self.send(3, form) == {"stored"}, "the client to recover")

    def is_idle(self):
        return len(self.outcomes) == self.asked

    def answer(self):
        self.wait(lambda: self._answers, "an answer")
        return self._answers.popleft()

    def call(self):
        self.tell("call")
        return self.answer() if (sent := self.answer()) == "sent" else sent

    def timed(self):
        """The answer to `time`, with the duration in seconds."""
        kind, milliseconds = self.answer().split()
        return kind, int(milliseconds) / 1000

    def wait(self, condition, what, seconds=180):
        wait_until(lambda: self.read() or condition(), what, seconds)

    def read(self):
        assert self.process.poll() is None, self.log.read_text()[-4000:]
        *lines, self._unfinished = (self._unfinished + self._output.read()).split("\n")
        for line in lines:
            if line.startswith("answer "):
                self._answers.append(line.removeprefix("answer "))
                continue
            # A complaint of -Xcheck:jni comes this way too.
            assert line[:1].isdigit(), line
            number, outcome, kind, milliseconds = line.split()
            assert int(number) not in self.outcomes, f"{number} was reported twice"
            self.outcomes[int(number)] = outcome
            self.totals[outcome] += 1
            self.kinds[kind] += 1
            self.longest = max(self.longest, int(milliseconds) / 1000)

    def mebibytes(self, field):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024
