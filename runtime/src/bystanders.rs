//! The programs that inherit the preloaded library on the way to the one that is meant.
//!
//! Measuring them would count a shell's waiting as the program's time, and under an MPI launcher
//! each would leave an experiment of its own for each rank.

use partitur_config::launcher_rank;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::{env, fs};

const SHELLS: &str = "sh bash dash zsh ksh ksh93 mksh csh tcsh bsd-csh fish";

/// Commands that start another, MPI's launchers and daemons, and commands that do next to nothing.
const ALWAYS: &str = "\
    env nice nohup time timeout stdbuf xargs flock setsid setarch chrt ionice prlimit taskset \
    numactl hwloc-bind \
    mpirun mpiexec orterun orted prterun prte prted hydra_pmi_proxy hydra_bstrap_proxy srun \
    basename dirname readlink realpath date expr hostname uname id whoami nproc lscpu mkdir mktemp";

/// What a rank's script uses to prepare the run. Elsewhere these may be the work itself.
const CHORES: &str = "awk gawk mawk cat chmod cut grep head ln ls rm sed seq sleep sort tail tee \
    touch tr wc nvidia-smi rocm-smi";

fn is_among(list: &str, executable: &Path) -> bool {
    // Someone's own program may have any of these names, but hardly in such a folder.
    let is_installed = executable.parent().is_some_and(|it| it.ends_with("bin"));
    let name = executable.file_stem().unwrap_or_default();
    is_installed && list.split(' ').any(|entry| name == entry)
}

fn is_in_a_ranks_script() -> bool {
    let parent = || fs::read_link(format!("/proc/{}/exe", parent_id()));
    launcher_rank().is_some() && parent().is_ok_and(|parent| is_among(SHELLS, &parent))
}

/// Whether this process is one of them.
pub(crate) fn include_this_process() -> bool {
    let is_listed = |path: PathBuf| {
        is_among(SHELLS, &path)
            || is_among(ALWAYS, &path)
            || (is_among(CHORES, &path) && is_in_a_ranks_script())
    };
    env::var_os("LD_PRELOAD").is_some_and(|list| list.to_string_lossy().contains("libpartitur"))
        && env::current_exe().is_ok_and(is_listed)
}
