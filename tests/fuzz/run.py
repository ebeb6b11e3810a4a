"""Fuzzes each parser: `run.py SECONDS [PARSER...]`. Corpora and findings stay in `target/fuzz`."""

import json
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from amqp.serialization import dumps

ROOT = Path(__file__).parents[2]
WORK = ROOT / "target/fuzz"


def vectors(name):
    lines = (ROOT / f"tests/vectors/{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def frame(kind, payload):
    return struct.pack(">BHI", kind, 1, len(payload)) + payload + b"\xce"


def seeds():
    encoded = vectors("encode")
    steps = [step for case in encoded for step in case["expected"].get("steps", [])]
    bodies = [case["body"] for case in vectors("validate") + steps if isinstance(case["body"], str)]
    jobs = [json.loads(body) for body in bodies if '"command"' in body]
    tables = [dumps("F", [step["headers"]]) for step in steps if "headers" in step]
    deliver = frame(1, dumps("BBsLbss", [60, 60, "tag", 1, False, "exchange", "key"]))
    tune = frame(1, dumps("BBBlB", [10, 30, 2, 4096, 60]))
    content = [frame(2, dumps("BBLB", [60, 0, 2, 0x2000]) + t) + frame(3, b"{}") for t in tables]
    failure = {"exc_type": "E", "exc_module": "m", "exc_message": ["why"]}
    state = {"status": "FAILURE", "result": failure, "date_done": "2026-01-02T03:04:05.000006"}
    sealed = {"iv": "A" * 16, "value": "A" * 22 + "==", "mac": "0" * 64}
    copied = {"payload": bodies[0], "payload_encoding": "string", "properties": {"headers": {}}}
    return {
        "json": bodies,
        "php": [job["data"]["command"] for job in jobs] + ['O:1:"A":2:{i:0;E:3:"A:b";i:1;R:2;}'],
        "table": tables,
        "frames": [tune + deliver + message for message in content],
        "url": ["pyamqp://u:p%40@[::1]:1//;amqp://localhost/v", "redis://:p@localhost:1/2?a=b"],
        "envelope": bodies,
        "inbox": bodies,
        "description": [json.dumps(case["description"]) for case in encoded],
        "report": [json.dumps(state), '{"w@h": ["a [b=1]", {"name": "q"}]}', '{"body": "e30="}'],
        "sealed": [json.dumps(sealed), json.dumps({**sealed, "tag": sealed["value"]}), "base64:AA"],
        "file": [f"# a\r\n{json.dumps(copied)},\n{json.dumps([state], indent=1)}", "\ufeff{}\n{"],
    }


def fuzz(parser, inputs, seconds):
    corpus, log = WORK / parser, WORK / f"{parser}.log"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(inputs):
        (corpus / f"seed{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
    limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=20", "-rss_limit_mb=1024"]
    command = [next(WORK.glob("*/release/parsers")), corpus, f"-artifact_prefix={corpus}-", *limits]
    with log.open("w") as output:
        status = subprocess.call(command, stderr=output, env={**os.environ, "PARSER": parser})
    last_line = log.read_text(errors="replace").splitlines()[-1]
    sys.stdout.write(f"{parser}: {'FAILED, see ' + str(log) if status else last_line}\n")
    return status


seconds, *chosen = sys.argv[1:]
build = ["--sanitizer=none", "--codegen-units=16", f"--fuzz-dir={ROOT}/tests/fuzz"]
subprocess.check_call(["cargo", "fuzz", "build", *build, f"--target-dir={WORK}"])
parsers = {name: inputs for name, inputs in seeds().items() if name in chosen or not chosen}
with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(any(list(pool.map(lambda name: fuzz(name, parsers[name], seconds), parsers))))
