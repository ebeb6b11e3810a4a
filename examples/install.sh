#!/usr/bin/env bash
# The steps of docs/install.md, one a call, in the folder of your own project.
# DIST is the folder that `make dist` filled. URL is the git repository, and LARAVEL_URL the one split from it.
set -euo pipefail
: "${CONFIGURE_OPTIONS=}" "${CARGO_OPTIONS=}"

case $1 in
maven)
    mkdir -p ~/.m2/repository
    cp -R "$DIST/maven/io" ~/.m2/repository/
    ;;
extension)
    git clone "$URL" crossqueue
    cd crossqueue/bindings-php
    phpize && ./configure $CONFIGURE_OPTIONS && make
    make install
    ;;
laravel-from-archive)
    composer config repositories.crossqueue artifact "$DIST/composer"
    ;;
laravel-from-git)
    composer config repositories.crossqueue vcs "$LARAVEL_URL"
    ;;
laravel)
    composer require crossqueue/laravel:^0.1
    php artisan vendor:publish --tag=crossqueue-config
    ;;
c)
    export PKG_CONFIG_PATH="$PREFIX/lib/pkgconfig"
    cc main.c $(pkg-config --cflags --libs crossqueue) -Wl,-rpath,"$PREFIX/lib" -o main
    ;;
command)
    cargo install --locked --git "$URL" crossqueue-cli $CARGO_OPTIONS
    ;;
*)
    echo "$0: no step is named $1" >&2
    exit 2
    ;;
esac
