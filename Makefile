# Every target installs what it lacks. docs/testing.md describes the lab.
LAB := $(CURDIR)/tests/lab/lab
PYTHON := $(LAB) python 5.7
MAGO = MAGO_LOG=info "$$($(LAB) path mago)/bin/mago"
BIOME = "$$($(LAB) path biome)/node_modules/.bin/biome" check --indent-style=space --line-width=100 tests/servicebus/stand-in
MAVEN := mvn --batch-mode --no-transfer-progress --file bindings-java/pom.xml
CLANG_FORMAT = "$$($(LAB) path clang-format)/bin/clang-format" --style='{BasedOnStyle: LLVM, IndentWidth: 4, ColumnLimit: 120}' \
	$(wildcard examples/c/*.c tests/c/*.[ch] tests/faults/*.c tests/bench/*.c)
HEADER := cargo run --quiet --locked --package crossqueue-c --example header

.PHONY: demo lint-c test test-rust test-java test-python lint lint-rust lint-java lint-python lint-php \
	lint-js format bench soak fuzz toolchains
.NOTPARALLEL:

demo: toolchains
	@$(LAB) install redis celery5.7 php8.2 laravel10
	@$(LAB) run --brokers redis -- examples/demo.sh

# The brokers boot once here, and each language's tests find them in the environment.
test: toolchains
	$(LAB) install celery5.7 celery5.3 php8.2 php8.5 laravel8 laravel10 laravel13 lumen
	$(LAB) run -- $(MAKE) test-rust test-java test-python

test-rust: toolchains
	$(LAB) install php-dev
	$(LAB) run -- cargo test --workspace --locked

test-java: toolchains
	$(LAB) run -- $(MAVEN) verify

test-python:
	$(LAB) run -- $(PYTHON) -m pytest

lint: lint-c lint-js lint-python lint-php lint-rust lint-java

lint-rust: toolchains
	$(LAB) install php-dev
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --package crossqueue --no-deps --locked

lint-java: toolchains
	$(MAVEN) -Plint spotless:check test-compile

lint-c: toolchains
	$(LAB) install go
	$(HEADER) | diff -u include/crossqueue.h -
	$(CLANG_FORMAT) --dry-run --Werror
	! gofmt -d examples/go 2>&1 | grep .

lint-js:
	$(BIOME) --error-on-warnings

lint-python:
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy

# The analyzer reads the framework's source, to know its types.
lint-php:
	$(MAGO) format --check
	$(MAGO) lint --minimum-fail-level=note
	mkdir -p target && ln -sfn "$$($(LAB) path laravel13)/usr/share/php" target/php-libraries
	$(MAGO) analyze --minimum-fail-level=note

format: toolchains
	$(PYTHON) -m ruff check --select I --fix
	$(PYTHON) -m ruff format
	$(MAGO) format
	$(BIOME) --write
	cargo fmt --all
	$(HEADER) > target/crossqueue.h && mv target/crossqueue.h include/
	$(CLANG_FORMAT) -i
	$(LAB) install go && gofmt -w examples/go
	$(MAVEN) -Plint spotless:apply

bench: toolchains
	@$(LAB) install celery5.7
	@$(LAB) run --brokers redis,rabbitmq4 -- tests/bench/run

soak: toolchains
	FAULT_ROUNDS=3 FAULT_SENDS=8500 $(PYTHON) -m pytest -s tests/faults/test_account.py
	WORKFLOWS=200 $(LAB) run -- cargo test --locked -p crossqueue --test celery random_workflows
	$(LAB) run -- $(PYTHON) -m pytest -s tests/laravel/soak_memory.py

SECONDS_EACH := 300
fuzz: toolchains
	PATH="$$($(LAB) path cargo-fuzz)/bin:$$PATH" $(PYTHON) tests/fuzz/run.py $(SECONDS_EACH) $(PARSERS)

toolchains:
	@$(LAB) install toolchains

include dist.mk
