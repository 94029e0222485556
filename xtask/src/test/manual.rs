//! Runs the commands that the README and the getting-started pages show.
//!
//! A page's blocks marked `sh` run in order, in one shell. A block marked `file=NAME` is saved
//! under that name instead. A line `<!-- shows: a, b -->` names what the output must contain.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::installs::as_user;
use crate::{Project, tree};

pub fn run(project: &Project) -> Result<()> {
    let scratch = project.shell.create_temp_dir()?;
    let home = scratch.path();

    // Its commands are for the checkout, and so work in a folder below it.
    let reader = as_user(project, home)?;
    let folder = project.root.join("target/readme");
    reader.remove_path(&folder)?;
    follow(project, &reader, &project.root.join("README.md"), &folder)?;
    reader.remove_path(&folder)?;

    // The other pages begin with partitur installed.
    let prefix = home.join("opt/partitur");
    tree::build_and_install(project, tree::SHIPPED, &prefix)?;
    crate::put_first_on_path(&reader, prefix.join("bin"))?;
    reader.set_var("MODULEPATH", prefix.join("share/modulefiles"));
    let mut pages = project.shell.read_dir("docs/getting-started")?;
    pages.push(project.root.join("docs/slurm.md"));
    for (number, page) in pages.iter().enumerate() {
        follow(project, &reader, page, &home.join(number.to_string()))?;
    }
    Ok(())
}

fn follow(project: &Project, reader: &Shell, page: &Path, folder: &Path) -> Result<()> {
    let (text, checks) = (reader.read_file(page)?, project.root.join("xtask/checks"));
    let script = script_of(&text);
    ensure!(!script.is_empty(), "{} shows no commands", page.display());
    reader.change_dir(reader.create_dir(folder)?);
    reader.write_file("page.sh", script)?;
    reader.copy_file(checks.join("app.cc"), "app.cc")?;
    eprintln!("following {}", page.display());
    let output = cmd!(reader, "bash {checks}/manual.sh ./page.sh")
        .read()
        .with_context(|| format!("a command in {} failed", page.display()))?;
    for wanted in promises_of(&text) {
        ensure!(
            output.contains(wanted),
            "the commands in {} do not show {wanted:?}:\n{output}",
            page.display()
        );
    }
    Ok(())
}

fn script_of(page: &str) -> String {
    let (mut script, mut lines) = (String::new(), page.lines());
    while let Some(marks) = lines.find_map(|line| line.strip_prefix("```")) {
        let body = lines.by_ref().take_while(|&line| line != "```");
        let body: String = body.flat_map(|line| [line, "\n"]).collect();
        if let Some((_, name)) = marks.split_once(" file=") {
            script += &format!("cat >{name} <<'END OF FILE'\n{body}END OF FILE\n");
        } else if marks == "sh" {
            // `set -e` overlooks a failure in front of `&&`.
            script += &body.replace(" && ", "\n");
        }
    }
    script
}

fn promises_of(page: &str) -> impl Iterator<Item = &str> {
    page.lines()
        .filter_map(|line| line.strip_prefix("<!-- shows: ")?.strip_suffix(" -->"))
        .flat_map(|list| list.split(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_run_files_are_saved_and_other_blocks_are_left() {
        let page = "```c file=a.c\nint a;\n```\n```console\nno\n```\n\
                    ```sh\none && two\n```\n<!-- shows: x, y z -->";
        let script = "cat >a.c <<'END OF FILE'\nint a;\nEND OF FILE\none\ntwo\n";
        assert_eq!(script_of(page), script);
        assert_eq!(Vec::from_iter(promises_of(page)), ["x", "y z"]);
    }
}
