#!/usr/bin/env bash
# Composer wants a package at the root of its repository. This pushes the history of bindings-php/laravel,
# up to HEAD, to another repository, as the branch main and the tag TAG.
set -euo pipefail

[[ $# == 2 ]] || { echo "usage: $0 REPOSITORY_URL TAG" >&2; exit 2; }
cd "$(dirname "$0")/.."

commit=$(git subtree split -q --prefix=bindings-php/laravel)
git push --quiet --atomic "$1" "$commit:refs/heads/main" "$commit:refs/tags/$2"
