//! Each marked line must give one error, which contains the text behind the mark.

use partitur::{instrument, region};

#[instrument] //~ goes on a function with a body
struct NotCode;

#[instrument]
const fn constant() {} //~ `const fn` cannot be measured

#[instrument]
#[unsafe(naked)] //~ naked function cannot be measured
extern "C" fn bare() {
    std::arch::naked_asm!("ret")
}

#[instrument(level = "debug")] //~ unknown option `level`
fn unknown() {}

#[instrument("name")] //~ the options are `name = ".."`
fn unlabelled() {}

#[instrument(name)] //~ `name` needs a value
fn valueless() {}

#[instrument(name = "a", name = "b")] //~ `name` is given twice
fn twice() {}

#[instrument(kind = "looop")] //~ a kind is "function", "loop"
fn misspelt() {}

#[instrument(kind = phase)] //~ a kind is "function", "loop"
fn unquoted() {}

#[instrument(skip(data))] //~ takes no list
fn skips_arguments(data: u8) {}

#[instrument(skip, name = "a")] //~ takes no other option
fn contradicts() {}

#[instrument(parameters(data.len()))] //~ a parameter is a variable, or `name = value`
fn nameless(data: &[u8]) {}

#[instrument(parameters(data))] //~ `Vec<u8>` cannot be the value of a parameter
fn unrecordable(data: Vec<u8>) {}

// The compiler reports no unknown names in a module where a macro has failed.
mod sound {
    #[partitur::instrument(parameters(missing))] //~ cannot find value `missing`
    fn absent() {}
}

#[instrument(name = "all")] //~ belongs to one function
impl NotCode {}

#[instrument(kind = "dynamic")] //~ async function cannot be dynamic
async fn numbered() {}

#[instrument]
async fn holds() {
    let _guard = region!("held"); //~ would stay open across an `.await`
    numbered().await;
}

#[instrument]
async fn ends_in_time() {
    let guard = region!("dropped");
    drop(guard);
    numbered().await;
    let _guard = region!("only makes a future");
    drop(async { numbered().await });
}

#[instrument]
fn wrong_body() -> u32 {
    "text" //~ mismatched types
}

fn regions() {
    let _empty = region!(); //~ begins with its name
    let _positional = region!("step {}", 1); //~ a value goes inside the name
    let _number = region!(7_u8); //~ AsRef<str>
    let _skipped = region!("a", skip); //~ unknown option `skip`
}

fn sends() {
    let guard = region!("bound");
    std::thread::spawn(move || drop(guard)); //~ cannot be sent between threads
}

// An item with a faulty attribute is still there for its users.
fn uses() {
    unknown();
    constant();
}
