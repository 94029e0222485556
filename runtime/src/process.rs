//! The measurement of one process, from its start to its experiment.

use crate::buffers::Budget;
use crate::clock::Clock;
use crate::config::Config;
use crate::handles::typed_handle;
use crate::image_file::ImageFile;
use crate::message::say;
use crate::place::{Place, Places, Standing};
use crate::registry::Registry;
use crate::session::Session;
use crate::threads::Threads;
use crate::writer::Writer;
use crate::{counters, gate, os};
use partitur_collect::Recording;
use partitur_config::SpoolMode;
use partitur_otf2::{Paradigm, RegionRole};
use partitur_spool::layout::flags;
use partitur_spool::{Definition, ProcessName, Region, Spool, ValueType};
use std::ffi::OsStr;
use std::io::{self, ErrorKind::OutOfMemory};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

/// The most arguments that ProgramBegin lists.
const MAX_ARGUMENTS: usize = 1000;

/// The counter, the monotonic clock and the date when the process began.
#[derive(Clone, Copy)]
pub(crate) struct Birth {
    pub both: [u64; 2],
    pub date: u64,
}

pub(crate) struct Process {
    pub session: &'static Session,
    pub threads: Threads,
    pub writer: &'static Writer,
    main_thread_name: Option<Vec<u8>>,
}

/// Shared mappings are fast and safe only where blocks are local and stay allocated.
fn suits_mapping(directory: &Path) -> bool {
    use nix::sys::statfs::*;
    let local = [
        EXT4_SUPER_MAGIC,
        XFS_SUPER_MAGIC,
        F2FS_SUPER_MAGIC,
        TMPFS_MAGIC,
        OVERLAYFS_SUPER_MAGIC,
    ];
    directory
        .ancestors()
        .find_map(|existing| statfs(existing).ok())
        .is_some_and(|found| local.contains(&found.filesystem_type()))
}

fn new_session(
    config: &'static Config,
    clock: Clock,
    birth: Birth,
    place: Place,
) -> io::Result<&'static Session> {
    let (settings, process) = (&config.settings, ProcessName::current(birth.both[1])?);
    let is_local = suits_mapping(place.directory());
    let mapped =
        settings.spool == SpoolMode::Mapped || (settings.spool == SpoolMode::Auto && is_local);
    let spool = if mapped {
        Spool::mapped(&process.image(place.made_folder()?))
    } else {
        Spool::in_memory()
    }?;
    let [ticks, monotonic] = clock.anchor(birth.both);
    spool.header().start.publish([ticks, monotonic, birth.date]);
    spool
        .header()
        .interval
        .store(settings.spool_interval.as_secs().saturating_add(1), Relaxed);
    let session = Box::leak(Box::new(Session {
        config,
        clock,
        spool,
        registry: Registry::new(spool).ok_or(OutOfMemory)?,
        budget: Budget::new(settings.total_memory),
        process,
        place: Places::new(place),
        image_file: ImageFile::new().ok_or(OutOfMemory)?,
        is_local,
        stopped: false.into(),
        anchor_is_locked: false.into(),
    }));
    let wanted = [
        (settings.enable_profiling, flags::PROFILE),
        (settings.enable_tracing, flags::TRACE),
        (clock == Clock::Monotonic, flags::NANOSECOND_TICKS),
    ];
    session.set_flags(
        wanted
            .into_iter()
            .filter(|(on, _)| *on)
            .map(|(_, flag)| flag)
            .sum(),
    );
    let host = nix::unistd::gethostname()?;
    session.registry.note(&Definition::Process {
        host: host.as_bytes(),
        machine: settings.machine_name.as_bytes(),
    });
    Ok(session)
}

/// Makes the definitions of `layout::artificial`, in the order of their ids.
fn define_artificial(session: &Session, executable: &Path) {
    let region = |name, canonical_name, paradigm: Paradigm| {
        Definition::Region(Region {
            name,
            canonical_name,
            role: RegionRole::ARTIFICIAL.0,
            paradigm: paradigm.0,
            ..Region::default()
        })
    };
    let program = executable
        .file_name()
        .map_or(&b"program"[..], OsStr::as_bytes);
    for definition in [
        region(b"MEASUREMENT OFF", b"", Paradigm::USER),
        region(b"TRACE BUFFER FLUSH", b"", Paradigm::MEASUREMENT_SYSTEM),
        region(
            program,
            executable.as_os_str().as_bytes(),
            Paradigm::MEASUREMENT_SYSTEM,
        ),
        Definition::String(b""),
        Definition::String(b"(others)"),
    ] {
        session.registry.add(&definition.to_entry(), |id| id);
    }
    let instance = Definition::Parameter {
        name: b"instance",
        value_type: ValueType::Signed,
    };
    session.registry.add(&instance.to_entry(), |id| {
        typed_handle(id, ValueType::Signed)
    });
}

impl Process {
    /// Starts to measure into `place`. A forked child names its `parent`.
    pub fn start(
        config: &'static Config,
        birth: Birth,
        place: Place,
        parent: Option<&Process>,
    ) -> io::Result<Self> {
        let clock = parent.map_or_else(
            || Clock::choose(config.settings.timer),
            |parent| parent.session.clock,
        );

        let session = new_session(config, clock, birth, place)?;
        let executable = std::env::current_exe().unwrap_or_default();
        match parent {
            // The program keeps the handles that it has, so they must mean the same.
            Some(parent) => parent
                .session
                .registry
                .entries()
                .for_each(|stored| _ = session.registry.add(&stored.entry(), |_| stored.handle)),
            None => define_artificial(session, &executable),
        }

        crate::signals::arm(session.spool.is_mapped());
        counters::start(session);
        crate::stacks::report_if_unavailable(session);
        let writer = &*Box::leak(Box::new(Writer::new(session)));
        let threads = Threads::new(session, writer, |main| {
            let string = |text: &OsStr| {
                if session.is_tracing() {
                    session.define(&Definition::String(text.as_bytes()).to_entry())
                } else {
                    0
                }
            };
            let arguments: Vec<u32> = std::env::args_os()
                .skip(1)
                .take(MAX_ARGUMENTS)
                .map(|argument| string(&argument))
                .collect();
            let [ticks, _] = clock.anchor(birth.both);
            main.begin(ticks, [0; 16]);
            main.begin_program(ticks, string(executable.as_os_str()), &arguments);
            crate::heap::begin(session, main.innermost());
        });
        let threads = threads.ok_or(OutOfMemory)?;
        // Ranks that will soon learn their job's directory leave the file system alone.
        if session.place.get().standing == Standing::Staged {
            session.set_anchor()
        } else {
            session.save_image()
        }
        let main_thread_name = executable
            .file_name()
            .map(|name| name.as_bytes().iter().copied().take(15).collect());
        Ok(Self {
            session,
            threads,
            writer,
            main_thread_name,
        })
    }

    /// The calling thread's name, unless it has only inherited the program's.
    pub fn thread_name(&self) -> [u8; 16] {
        let name = os::thread_name();
        let is_inherited = name.split(|&byte| byte == 0).next() == self.main_thread_name.as_deref();
        if is_inherited { [0; 16] } else { name }
    }

    /// [`Process::stop`] is about to follow.
    pub fn expect_stop(&self) {
        self.writer.expect_close();
    }

    /// Stops all threads from recording, and writes their full buffers.
    pub fn stop(&self) {
        crate::io::warn_unless_followed(self.session);
        self.session.stopped.store(true, SeqCst);
        gate::call_all_threads();
        self.await_other_threads();
        self.threads.end_lives();
        crate::heap::end(self.session);
        crate::stacks::end(self.session);
        counters::end_plugins(self.session);
        crate::machine::note_core_wait(self.session);
        self.writer.close();
        self.session.set_anchor();
    }

    pub fn recording(&self) -> Recording<'static> {
        Recording {
            process: &self.session.process,
            spool: self.session.spool,
            folder: &self.session.place.get().folder,
        }
    }

    /// Turns the spool of a stopped process that is in no job into the experiment.
    pub fn collect(&self) {
        let place = self.session.place.get();
        let (settings, recording) = (&self.session.config.settings, self.recording());
        self.report(os::with_descriptors(|| {
            // A staged process has not written it yet, and anyone's may have been removed.
            if !place
                .directory()
                .join(partitur_collect::SETTINGS_FILE)
                .exists()
            {
                place.in_folder(|| place.describe(settings))?;
            }
            partitur_collect::end_process(
                place.directory(),
                &recording,
                place.standing != Standing::Guest,
            )
        }));
    }

    /// Tells the user how collecting went.
    pub fn report(&self, collected: io::Result<Vec<String>>) {
        let place = self.session.place.get();
        let directory = place.directory().display();
        match collected {
            Ok(warnings) => {
                warnings
                    .iter()
                    .for_each(|warning| say(format_args!("warning: {warning}")));
                if matches!(
                    place.standing,
                    Standing::Staged | Standing::Root { is_known: false }
                ) || self.session.config.settings.verbose
                {
                    say(format_args!("the experiment is in {directory}"));
                }
            }
            Err(error) => say(format_args!(
                "the experiment in {directory} cannot be written: {error}. Once that is mended, `partitur recover` finishes it from what was saved"
            )),
        }
    }

    /// Takes the process's files to the experiment of its job.
    pub fn move_to(&self, place: Place) {
        self.writer.paused(|| {
            self.session
                .place
                .change(place, &self.session.process, self.session.spool)
        });
    }

    /// Brings the image file up to date now.
    pub fn save_image(&self) {
        self.writer.paused(|| self.session.save_image());
    }

    /// Lets events that are under way complete. Not waiting long enough costs only that the profile
    /// and the trace differ by one event, as after a kill.
    fn await_other_threads(&self) {
        let deadline = Instant::now() + Duration::from_millis(200);
        let mut waits = self.threads.any_taken();
        while waits {
            std::thread::sleep(Duration::from_micros(20));
            waits = self.threads.any_busy() && Instant::now() < deadline;
        }
    }

    /// False in a child made by `vfork` or a raw `clone`, which shares or copies this object.
    pub fn is_this_process(&self) -> bool {
        self.session.process.pid == std::process::id() && !gate::is_in_stray_child()
    }
}
