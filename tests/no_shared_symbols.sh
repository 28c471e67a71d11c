#!/usr/bin/env bash
# no_shared_symbols.sh NM OBJECT ISA: the linker keeps one copy of each inline function. Every such
# function in an object built for a wider instruction set must therefore carry that set in its name.
set -euo pipefail
functions=$("$1" --defined-only --demangle "$2" | grep ' W ')
! grep -v "$3" <<<"$functions"
