# The packages, built on Linux. docs/install.md describes each target and variable.
DIST := dist
PROFILE := release
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
HOST = $(shell rustc --print host-tuple)

# With a TARGET, zig links for it; a suffix names the oldest glibc. Without one, cc links for this machine.
TARGET :=
TRIPLE = $(firstword $(subst ., ,$(or $(TARGET),$(HOST))))
MUSL = $(findstring -musl,$(TRIPLE))
BUILT = $(or $(CARGO_TARGET_DIR),target)/$(if $(TARGET),$(TRIPLE)/)$(PROFILE:dev=debug)
ZIGBUILD = PATH="$$($(LAB) path zig)/bin:$$PATH" cargo zigbuild --target $(TARGET) --config bindings-php/zigbuild.toml
# Rust makes no shared library for musl unless libc is linked dynamically.
cargo-build = $(if $(MUSL),RUSTFLAGS=-Ctarget-feature=-crt-static) $(if $(TARGET),$(ZIGBUILD),cargo build) \
	--locked --profile $(PROFILE) $(addprefix --package=crossqueue-,$(or $(TOGETHER),$1))

# As the JVM names it.
PLATFORM = linux-$(subst x86_64,amd64,$(firstword $(subst -, ,$(TRIPLE))))$(MUSL)
ARTIFACTS := crossqueue crossqueue-servicebus crossqueue-spring-boot-starter

.PHONY: dist dist-c dist-java dist-jni dist-jars dist-php dist-laravel dist-crate install php-headers

# One cargo invocation for all four, so that they share one build of the core and its dependencies.
dist: TOGETHER := c cli jni php
dist: TARGET = $(HOST:%-gnu=%-gnu.2.17)
dist: toolchains dist-php dist-c dist-java dist-laravel dist-crate

dist-c:
	$(call cargo-build,c cli)
	install -D -m 755 $(BUILT)/crossqueue $(DIST)/crossqueue
	install -m 755 $(BUILT)/libcrossqueue_c.so $(DIST)/libcrossqueue.so
	install -m 644 $(BUILT)/libcrossqueue_c.a $(DIST)/libcrossqueue.a
	install -m 644 include/crossqueue.h LICENSE-APACHE LICENSE-MIT $(DIST)
	sed 's/@VERSION@/$(VERSION)/' core/capi/crossqueue.pc.in > $(DIST)/crossqueue.pc

dist-java: dist-jni dist-jars

dist-jni:
	$(call cargo-build,jni)
	install -D -m 644 -t $(DIST)/native/$(PLATFORM) $(BUILT)/libcrossqueue_jni.so

# The jar takes every platform in $(DIST)/native.
dist-jars:
	rm -rf $(DIST)/maven $(ARTIFACTS:%=bindings-java/%/target/dist)
	$(MAVEN) --quiet -Ddist=$(abspath $(DIST)) $(ARTIFACTS:%=--projects %) --also-make deploy
	cp $(foreach name,$(ARTIFACTS),$(DIST)/maven/io/github/crossqueue/$(name)/$(VERSION)/*.jar) $(DIST)

dist-php: php-headers
	$(call cargo-build,php)
	install -D -m 755 $(BUILT)/libcrossqueue_php.so $(DIST)/crossqueue.so

php-headers:
	@command -v "$${PHP_CONFIG:-php-config}" >/dev/null || $(LAB) install php8.2 php-dev

# Composer reads an archive's version from its composer.json, and a repository's from its tags.
dist-laravel:
	rm -rf $(DIST)/composer && mkdir -p $(DIST)/composer
	cp -R bindings-php/laravel $(DIST)/composer/
	sed -i '1a\    "version": "$(VERSION)",' $(DIST)/composer/laravel/composer.json
	tar -C $(DIST)/composer -czf $(DIST)/composer/crossqueue-laravel-$(VERSION).tar.gz --remove-files laravel

# Cargo builds the crate to verify it. With the workspace's setting, that reuses the compiled dependencies.
dist-crate:
	cargo package --quiet --locked --allow-dirty --package crossqueue --config 'profile.dev.package."*".debug=false'
	install -D -m 644 -t $(DIST) $(or $(CARGO_TARGET_DIR),target)/package/crossqueue-$(VERSION).crate

# A file target, so that `sudo make install` after `make dist-c` builds nothing as root.
$(DIST)/crossqueue.pc: Cargo.toml Cargo.lock include/crossqueue.h $(shell find core -type f)
	$(MAKE) dist-c

install: $(DIST)/crossqueue.pc
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(DIST)/crossqueue
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/lib" $(DIST)/libcrossqueue.so
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib" $(DIST)/libcrossqueue.a
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" $(DIST)/crossqueue.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/pkgconfig" $(DIST)/crossqueue.pc
	sed -i 's|^prefix=.*|prefix=$(PREFIX)|' "$(DESTDIR)$(PREFIX)/lib/pkgconfig/crossqueue.pc"
