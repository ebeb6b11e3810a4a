"""The header, the installed files, and the rules that hold for every function."""

import base64
import json
import re
import socket

import pytest
from kombu import Connection

from lab import ROOT
from lab.process import capture

HEADER = (ROOT / "include/crossqueue.h").read_text()
DECLARATION = re.compile(r"((?://.*\n)+)(\w[\w ]* \*?)(crossqueue_\w+)\(([^)]*)\);")
FUNCTIONS = [
    (name, returned.strip(), doc, re.findall(r"(\w[\w ]* \**)(\w+)\s*(?:,|$)", parameters))
    for doc, returned, name, parameters in DECLARATION.findall(HEADER)
]
CODES = [
    *("ok", "invalid_input", "invalid_message", "configuration", "authentication", "connection"),
    *("unroutable", "rejected", "timeout", "task_failed", "closed", "internal", "null_argument"),
    *("wrong_type", "not_found"),
]


def test_the_library_exports_what_the_header_declares(installed):
    listing = capture(["nm", "--dynamic", "--defined-only", installed / "lib/libcrossqueue.so"])

    exported = {line.split()[-1] for line in listing.splitlines()}

    assert exported == {name for name, *_ in FUNCTIONS} | {"crossqueue_test_panic"}


def test_every_function_documents_ownership_and_threads():
    lacking = [
        name for name, _, doc, _ in FUNCTIONS if not re.search("Ownership: .*Threads: ", doc)
    ]

    assert lacking == []


def test_codes_keep_their_numbers():
    numbers = dict(re.findall(r"CROSSQUEUE_(\w+) = (\d+)", HEADER))

    assert [int(numbers[code.upper()]) for code in CODES] == list(range(len(CODES)))


@pytest.mark.parametrize("compiler", [("cc", "-std=c99"), ("c++", "-std=c++11", "-xc++")])
def test_the_header_compiles_and_links(compiler, compile_c, c_environment, tmp_path):
    source = tmp_path / "version.c"
    source.write_text(
        "#include <crossqueue.h>\n#include <crossqueue.h>\n#include <stdio.h>\n"
        "int main(void) { puts(crossqueue_version()); return crossqueue_shutdown(); }\n"
    )

    printed = capture([compile_c(source, compiler=compiler)], c_environment)

    assert printed == capture(["pkg-config", "--modversion", "crossqueue"], c_environment)


def null_calls():
    """C that calls each function once for each of its pointers, with that one NULL."""

    def sound(kind):
        if kind == "crossqueue_input ":
            return "options"
        if kind in ("const char *", "const void *"):
            return '"text"'
        if (handle := re.fullmatch(r"(?:const )?crossqueue_(\w+) \*", kind)) and (
            f"struct crossqueue_{handle[1]} crossqueue_{handle[1]};" in HEADER
        ):
            return f"live_{handle[1]}"
        return f"({kind[:-1]}[]){{0}}" if kind.endswith("*") else "1"

    for name, returned, _, parameters in FUNCTIONS:
        if name.endswith("_free"):
            yield f"{name}(NULL);"
        has_error = parameters[-1:] == [("crossqueue_error **", "error")]
        given = parameters[:-1] if has_error else parameters
        for place, (kind, parameter) in enumerate(given if returned == "crossqueue_code" else []):
            if kind == "crossqueue_input ":
                nulls = ["crossqueue_input_json(NULL)", "crossqueue_input_value(NULL)"]
            else:
                nulls = ["NULL"] * kind.endswith("*")
            for null in nulls:
                values = ", ".join(
                    null if i == place else sound(k) for i, (k, _) in enumerate(given)
                )
                if has_error:
                    call = f"{name}({values}, &error)"
                    yield f'FAILS({call}, CROSSQUEUE_NULL_ARGUMENT, "{parameter}: ");'
                yield f"CHECK({name}({values}{', NULL' * has_error}) == CROSSQUEUE_NULL_ARGUMENT);"
                # A builder would answer the next call with this mistake.
                yield "crossqueue_builder_free(live_builder), live_builder = new_builder();"


def test_null_is_an_error_everywhere(run_c, url_of, name, tmp_path):
    broker, calls = url_of("rabbitmq4"), list(null_calls())
    (tmp_path / "null_calls.h").write_text("\n".join(calls) + "\n")
    with Connection(broker) as connection, connection.SimpleQueue(name) as queue:
        queue.put("held")

    options = {"broker": broker}
    run_c("nulls.c", options, {**options, "queue": name}, flags=(f"-I{tmp_path}",))

    untouched = {name for name, *_ in FUNCTIONS if f"{name}(" not in "".join(calls)}
    assert untouched == {f"crossqueue_{name}" for name in ("version", "shutdown", "error_text")}


def test_values_errors_and_panics(run_c):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        broker = f"redis://:hunter2@127.0.0.1:{not_listening.getsockname()[1]}"

        assert run_c("values.c", {"broker": broker, "timeout": 0.5}) == ""


def in_hex(value):
    match value:
        case {"$bytes": str(encoded)}:
            return {"$hex": base64.b64decode(encoded).hex()}
        case dict():
            return {key: in_hex(item) for key, item in value.items()}
        case list():
            return [in_hex(item) for item in value]
    return value


def as_vectors_have_it(outcome):
    if error := outcome.get("error"):
        assert CODES[outcome["code"]] == error["kind"]
        return {"error": {key: error[key] for key in ("kind", "path", "text")}}
    if plan := outcome.get("plan"):
        return {"id": plan["id"], "steps": plan["steps"]}
    named = {key: outcome["description"][key] for key in ("kind", "id", "name")}
    return {**named, "data": outcome["data"]}


def test_the_shared_vectors_give_the_same_bytes_and_errors(run_cases):
    files = [ROOT / "tests/vectors" / file for file in ("encode.jsonl", "validate.jsonl")]
    cases = [in_hex(json.loads(line)) for file in files for line in file.read_bytes().splitlines()]
    expectations = [case.pop("expected") for case in cases]

    outcomes = run_cases(cases)

    assert len(cases) > 100
    for case, expected, outcome in zip(cases, expectations, outcomes, strict=True):
        for step in expected.get("steps", []):
            if isinstance(step["body"], str):
                step["body"] = {"$hex": step["body"].encode().hex()}
        assert json.dumps(as_vectors_have_it(outcome)) == json.dumps(expected), case["name"]
