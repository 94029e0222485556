#!/bin/bash
# Uses the partitur on PATH as a new user would, in an empty home. The argument says how it was installed.
set -euo pipefail
trap 'echo "installed.sh $1: line $LINENO failed" >&2' ERR

# Runs a command, and expects its experiment to have these visits of a region.
expect() {
    local region=$1 visits=$2
    shift 2
    rm -rf experiment
    PARTITUR_EXPERIMENT_DIRECTORY=experiment "$@"
    partitur report experiment | grep -E "(^| )$region( |\$)" | grep -w "$visits"
}

if [ "$1" = cargo ]; then
    if HOME=/proc/none partitur run true 2>error; then false; fi
    grep 'cannot unpack the libraries into /proc/none/.cache/partitur/.*XDG_CACHE_HOME' error

    # The first use is by many ranks at once. Each must find the library whole, and load it.
    for rank in $(seq 32); do
        partitur run -o "rank-$rank" grep -q libpartitur.so.1 /proc/self/maps 2>>notes &
        ranks+=($!)
    done
    for rank in "${ranks[@]}"; do wait "$rank"; done
    test -z "$(find .cache -name '.tmp*')"

    rm .cache/partitur/*/include/scorep/SCOREP_User.h
fi
prefix=$(partitur prefix)
PATH=$prefix/bin:$PATH

cat >app.c <<'END'
#include <scorep/SCOREP_User.h>
int main(void)
{
    for (int i = 0; i < 37; i++) {
        SCOREP_USER_REGION_BY_NAME_BEGIN("step", SCOREP_USER_REGION_TYPE_COMMON)
        SCOREP_USER_REGION_BY_NAME_END("step")
    }
}
END
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs partitur)
partitur cc cc app.c -o by-partitur
scorep --user --static cc app.c -o by-scorep
cc app.c "${flags[@]}" -o by-pkg-config
for program in by-*; do
    expect step 37 "./$program"
done

cat >plain.c <<'END'
#include <pthread.h>
static void *work(void *argument) { return argument; }
int main(void)
{
    pthread_t thread;
    for (int i = 0; i < 13; i++) {
        pthread_create(&thread, 0, work, 0);
        pthread_join(thread, 0);
    }
}
END
cc -pthread plain.c -o plain
expect pthread_join 13 partitur run ./plain

cargo new --quiet --vcs none app
cat >app/src/main.rs <<'END'
#[partitur::instrument]
fn step() {}

fn main() {
    (0..41).for_each(|_| step());
}
END
cargo add --quiet --manifest-path app/Cargo.toml partitur --path "$prefix/share/partitur/rust/user-api"
expect step 41 cargo run --quiet --manifest-path app/Cargo.toml
