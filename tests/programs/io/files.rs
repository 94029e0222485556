use std::io::Write;

fn main() -> std::io::Result<()> {
    let mut file = std::fs::File::create("numbers")?;
    file.write_all(&[7; 20_004])?;
    file.sync_all()?;
    std::fs::copy("numbers", "copy")?;
    println!("{} 42", std::fs::read("copy")?.len() - 4);
    Ok(())
}
