//! The rules on I/O handles and operations.

use partitur_otf2::Event::*;
use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

#[test]
fn io_handles() {
    let change = |handle| IoChangeStatusFlags {
        handle,
        status_flags: IoStatusFlag::APPEND,
    };
    let lock_type = LockType::SHARED;
    let (lock, unlock) = (
        IoAcquireLock {
            handle: FILE,
            lock_type,
        },
        IoReleaseLock {
            handle: FILE,
            lock_type,
        },
    );
    expect(
        &[
            open(FILE),
            lock,
            unlock,
            duplicate(FILE, COPY),
            close(FILE),
            change(COPY),
            open(FILE),
            seek(STDOUT),
        ],
        &[],
    );
    expect(
        &[
            seek(FILE),
            change(FILE),
            IoTryLock {
                handle: FILE,
                lock_type,
            },
        ],
        &["io-handle 1 x3"],
    );
    expect(&[open(FILE), open(FILE)], &["io-handle 2"]);
    expect(&[close(STDOUT), close(STDOUT)], &["io-handle 2"]);
    expect(&[duplicate(FILE, COPY)], &["io-handle 1"]);
    expect(&[duplicate(STDOUT, SHARED_FILE)], &["io-handle 1"]);
    expect(&[seek(ALL_FILES), change(ALL_FILES)], &["io-handle 2"]);
    expect(&[open(FILE), unlock], &["stray-event 2"]);
}

#[test]
fn io_operations() {
    let (blocking, start) = (
        write(IoOperationFlag::NONE),
        write(IoOperationFlag::NON_BLOCKING),
    );
    let (test, cancel) = (
        IoOperationTest {
            handle: STDOUT,
            matching: 1,
        },
        IoOperationCancelled {
            handle: STDOUT,
            matching: 1,
        },
    );
    expect(
        &[
            blocking,
            written(),
            start,
            issued(),
            test,
            test,
            written(),
            start,
            issued(),
            cancel,
        ],
        &[],
    );
    expect(&[written()], &["io-operation 1"]);
    expect(&[blocking, blocking, written()], &["io-operation 2"]);
    expect(&[blocking, issued(), written()], &["io-operation 2"]);
    expect(&[start, test, cancel], &["io-operation 2 x2"]);
    expect(&[start, issued(), issued(), written()], &["io-operation 3"]);
    expect(&[blocking, close(STDOUT), written()], &["stray-event 3"]);
    expect(&[blocking], &["unfinished 1"]);
    let at_once = [blocking, written()];
    assert_eq!(
        Fixture::new()
            .on(MAIN, &at_once)
            .on(WORKER, &at_once)
            .found(),
        NOTHING
    );
}
