//! The functions that we stand in for.

use crate::call::{self, Call};
use crate::opening::{self, Flags, Place as At};
use crate::streams::{self, Amount, Stream};
use crate::transfers::{self, Simple, Size};
use crate::{asynchronous, control, descriptors, names};
use partitur_interpose::{CallRegion, Onward, Registers, StandIn, loader};
use partitur_otf2::RegionRole;
use partitur_runtime::io;
use partitur_spool::io::Access::{Read, Write};

pub(crate) type Handler = fn(&mut Call);

/// How a function is called.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// With up to six words. `open` and `fcntl` may be given fewer, which both ABIs allow.
    Plain(Handler),
    /// The same, for the most frequent calls.
    Simple(Simple),
    /// With this many words before its `...`, which the other function takes as a `va_list`.
    Variadic(usize, Place),
    /// It is not recorded, and goes on with its own stack after this has run.
    Noted(fn()),
}

pub(crate) struct Function {
    pub form: Form,
    pub role: RegionRole,
    pub region: CallRegion,
}

const fn function(form: Form, role: RegionRole) -> Function {
    let region = CallRegion::new();
    Function { form, role, region }
}

const fn data(handler: Handler) -> Function {
    function(Form::Plain(handler), RegionRole::FILE_IO)
}

const fn simple(kind: Simple) -> Function {
    function(Form::Simple(kind), RegionRole::FILE_IO)
}

const fn metadata(handler: Handler) -> Function {
    function(Form::Plain(handler), RegionRole::FILE_IO_METADATA)
}

const fn variadic(fixed: usize, with_list: Place) -> Function {
    function(Form::Variadic(fixed, with_list), RegionRole::FILE_IO)
}

const fn noted(note: fn()) -> Function {
    function(Form::Noted(note), RegionRole::UNKNOWN)
}

macro_rules! stream {
    ($access:ident, $stream:expr, $amount:expr) => {
        data(|call| streams::transfer(call, $access, $stream, $amount))
    };
}

// Numbers are the places of arguments.
partitur_interpose::stand_ins! {
    pub(crate) FUNCTIONS, Place: Function;

    read, __read_chk => simple((Read, Size::Given, false));
    write => simple((Write, Size::Given, false));
    pread, pread64, __pread_chk, __pread64_chk => simple((Read, Size::Given, true));
    pwrite, pwrite64 => simple((Write, Size::Given, true));
    readv => simple((Read, Size::Vectors, false));
    writev => simple((Write, Size::Vectors, false));
    preadv, preadv64, preadv2, preadv64v2 => simple((Read, Size::Vectors, true));
    pwritev, pwritev64, pwritev2, pwritev64v2 => simple((Write, Size::Vectors, true));
    copy_file_range, splice => data(|call| transfers::copy(call, 0, 2));
    sendfile, sendfile64 => data(|call| transfers::copy(call, 1, 0));
    fsync, fdatasync, syncfs, sync_file_range => data(transfers::flush);
    sync => data(control::without_file);
    vdprintf, __vdprintf_chk => data(transfers::print);
    dprintf => variadic(2, Place::vdprintf);
    __dprintf_chk => variadic(3, Place::__vdprintf_chk);

    aio_read, aio_read64 => data(|call| asynchronous::start(call, Read));
    aio_write, aio_write64 => data(|call| asynchronous::start(call, Write));
    aio_fsync, aio_fsync64 => data(asynchronous::start_flush);
    lio_listio, lio_listio64 => data(asynchronous::start_list);
    aio_return, aio_return64 => data(asynchronous::finish);
    aio_suspend, aio_suspend64 => data(control::without_file);

    open, open64, __open_2, __open64_2 => metadata(|call| opening::open(call, At::Here, Flags::Given(1)));
    openat, openat64, __openat_2, __openat64_2 => metadata(|call| opening::open(call, At::Directory, Flags::Given(2)));
    creat, creat64 => metadata(|call| opening::open(call, At::Here, Flags::Create));
    mkstemp, mkstemp64, mkstemps, mkstemps64 => metadata(|call| opening::open(call, At::Here, Flags::Unique(None)));
    mkostemp, mkostemp64 => metadata(|call| opening::open(call, At::Here, Flags::Unique(Some(1))));
    mkostemps, mkostemps64 => metadata(|call| opening::open(call, At::Here, Flags::Unique(Some(2))));
    pipe, pipe2 => metadata(opening::pipe);
    close => metadata(|call| opening::close(call, call.int(0)));
    closedir => metadata(opening::close_directory);
    close_range => metadata(opening::close_range);
    closefrom => metadata(opening::close_from);
    dup, dup2 => metadata(|call| opening::duplicate(call, false));
    dup3 => metadata(|call| opening::duplicate(call, call.int(2) & libc::O_CLOEXEC != 0));
    unlink, rmdir => metadata(|call| control::delete(call, At::Here, false));
    unlinkat => metadata(|call| control::delete(call, At::Directory, false));
    remove => metadata(|call| control::delete(call, At::Here, true));
    rename, renameat, renameat2 => metadata(control::without_file);
    lseek, lseek64 => metadata(control::seek);
    fcntl, fcntl64 => metadata(control::command);
    flock => metadata(control::lock_file);
    lockf, lockf64 => metadata(control::lock_section);
    ftruncate, ftruncate64, fallocate, fallocate64, posix_fallocate, posix_fallocate64 => metadata(control::resize);

    fopen, fopen64 => metadata(|call| opening::open_stream(call, None));
    freopen, freopen64 => metadata(|call| opening::open_stream(call, Some(2)));
    fdopen, tmpfile, tmpfile64, popen => metadata(streams::adopt);
    fclose, pclose => metadata(streams::close);
    fflush, fflush_unlocked => data(streams::flush);
    fseek, fseeko, fseeko64 => metadata(|call| streams::seek(call, Some((call.long(1), call.int(2)))));
    rewind, fsetpos, fsetpos64 => metadata(|call| streams::seek(call, None));

    fread, fread_unlocked => stream!(Read, Stream::Given(3), Amount::Items(1));
    __fread_chk, __fread_unlocked_chk => stream!(Read, Stream::Given(4), Amount::Items(2));
    fwrite, fwrite_unlocked => stream!(Write, Stream::Given(3), Amount::Items(1));
    fgetc, fgetc_unlocked, getc, getc_unlocked, _IO_getc, __uflow => stream!(Read, Stream::Given(0), Amount::Character);
    getchar, getchar_unlocked => stream!(Read, Stream::Input, Amount::Character);
    fputc, fputc_unlocked, putc, putc_unlocked, _IO_putc => stream!(Write, Stream::Given(1), Amount::Character);
    putchar, putchar_unlocked => stream!(Write, Stream::Output, Amount::Character);
    __overflow => stream!(Write, Stream::Given(0), Amount::Overflow);
    fgets, fgets_unlocked => stream!(Read, Stream::Given(2), Amount::Line);
    __fgets_chk, __fgets_unlocked_chk => stream!(Read, Stream::Given(3), Amount::Line);
    getline => stream!(Read, Stream::Given(2), Amount::Length);
    getdelim, __getdelim => stream!(Read, Stream::Given(3), Amount::Length);
    fputs, fputs_unlocked => stream!(Write, Stream::Given(1), Amount::Text { added: 0 });
    puts => stream!(Write, Stream::Output, Amount::Text { added: 1 });

    vfprintf, __vfprintf_chk => stream!(Write, Stream::Given(0), Amount::Printed);
    vprintf, __vprintf_chk => stream!(Write, Stream::Output, Amount::Printed);
    fprintf => variadic(2, Place::vfprintf);
    __fprintf_chk => variadic(3, Place::__vfprintf_chk);
    printf => variadic(1, Place::vprintf);
    __printf_chk => variadic(2, Place::__vprintf_chk);
    vfscanf, __isoc99_vfscanf, __isoc23_vfscanf => stream!(Read, Stream::Given(0), Amount::Scanned);
    vscanf, __isoc99_vscanf, __isoc23_vscanf => stream!(Read, Stream::Input, Amount::Scanned);
    fscanf => variadic(2, Place::vfscanf);
    __isoc99_fscanf => variadic(2, Place::__isoc99_vfscanf);
    __isoc23_fscanf => variadic(2, Place::__isoc23_vfscanf);
    scanf => variadic(1, Place::vscanf);
    __isoc99_scanf => variadic(1, Place::__isoc99_vscanf);
    __isoc23_scanf => variadic(1, Place::__isoc23_vscanf);

    fgetwc, getwc, fgetws, __fgetws_chk, fputwc, putwc, fputws => noted(streams::warn_of_wide);
    fwprintf, wprintf, __fwprintf_chk, __wprintf_chk => noted(streams::warn_of_wide);

    chdir, fchdir, chroot => metadata(names::change_directory);
    nftw, nftw64, fts_open, fts64_open => noted(names::distrust_directory);
    vfork, clone => noted(io::expect_child);
}

/// The beginnings of names that some C libraries lack. Looking for those would call `malloc`.
const NEWER: [&[u8]; 5] = [b"__isoc23", b"aio_", b"lio_", b"close_range", b"closefrom"];

extern "C-unwind" fn hook(registers: &Registers, stand_in: &'static StandIn<Function>) -> Onward {
    match stand_in.data.form {
        Form::Variadic(fixed, with_list) => {
            let (mut list, with_list) = (registers.rest(fixed), &FUNCTIONS[with_list as usize]);
            let arguments = std::array::from_fn(|place| match place == fixed {
                true => (&raw mut list).expose_provenance(),
                false => registers.words[place],
            });
            Onward::answer(call::run::<false>(
                stand_in,
                with_list,
                arguments,
                registers.caller,
            ))
        }
        Form::Noted(note) => {
            note();
            Onward::jump(stand_in.real())
        }
        Form::Plain(_) | Form::Simple(_) => Onward::jump(stand_in.real()),
    }
}

/// For the library's constructor: finds the real functions, which a signal handler could not do,
/// and starts to record them if the settings say so.
pub fn start_if_asked() {
    extern "C" fn in_child() {
        io::note_fork();
        descriptors::forget_all();
        names::forget_directory();
    }
    let is_newer = |name: &[u8]| NEWER.iter().any(|start| name.starts_with(start));
    for function in FUNCTIONS
        .iter()
        .filter(|it| !is_newer(it.name().to_bytes()))
    {
        function.real();
    }
    // A library that is loaded late stands in for nothing.
    let first = || {
        loader::first(c"close").filter(|&first| first != FUNCTIONS[Place::close as usize].real())
    };
    if !partitur_config::asks_for_io() || first().is_none() {
        return;
    }
    io::start();
    if !descriptors::prepare() {
        return;
    }
    // SAFETY: the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    for function in &FUNCTIONS {
        match function.data.form {
            // SAFETY: no such function takes more than six words, or anything else.
            Form::Plain(_) | Form::Simple(_) => unsafe {
                function.divert_with_words(call::entry as *const ())
            },
            _ => function.divert_to_hook(hook),
        }
    }
}
