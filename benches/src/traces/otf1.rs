//! A trace in OTF 1.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Writes up to nine processes that call a hundred functions at random, and gives the master file.
pub fn write_otf1(folder: &Path, processes: u64, events: u64) -> io::Result<PathBuf> {
    let (mut master, mut definitions) = (String::new(), "DTR3b9aca00\n".to_owned());
    for function in 1..=100 {
        definitions += &format!("DF{function:x}G0NM\"kernel {function}\"\n");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for process in 1..=processes {
        master += &format!("{process}:{process}\n");
        definitions += &format!("DP{process}NM\"process {process}\"\n");
        let file = File::create(folder.join(format!("old.{process}.events")))?;
        let (mut file, mut time) = (BufWriter::new(file), 0);
        for _ in 0..events / processes / 2 {
            let function = random.u32(1..=100);
            for record in ['E', 'L'] {
                time += random.u64(1..5000);
                writeln!(file, "{time:x}\n*{process}\n{record}{function:x}")?;
            }
        }
        file.flush()?;
    }
    fs::write(folder.join("old.0.def"), definitions)?;
    fs::write(folder.join("old.otf"), master)?;
    Ok(folder.join("old.otf"))
}
