CARGO_TARGET_DIR ?= $(top_srcdir)/../target
CARGO_SOURCES = $(shell find $(top_srcdir)/src $(top_srcdir)/stubs $(top_srcdir)/../core/src -type f)

# A file target, so that `sudo make install` after `make` builds nothing as root. A new Makefile may mean another PHP.
$(phplibdir)/crossqueue.so: Makefile $(top_srcdir)/../Cargo.lock $(CARGO_SOURCES)
	PHP="$(PHP_EXECUTABLE)" PHP_CONFIG="$(PHP_CONFIG)" "$(CARGO)" build --locked --profile $(CARGO_PROFILE) \
		--manifest-path "$(top_srcdir)/Cargo.toml" --target-dir "$(CARGO_TARGET_DIR)"
	cp "$(CARGO_TARGET_DIR)/$(CARGO_FOLDER)/$(CARGO_LIBRARY)" $@
