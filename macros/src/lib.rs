//! The macros `instrument` and `region!`. Use them through the crate `partitur`, which documents
//! them and has what their expansions call.
//!
//! Without the feature `record` they check their input and add no code that runs.

mod asynchronous;
mod container;
mod function;
mod options;
mod site;

use options::Options;
use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{Error, Item};

const RECORD: bool = cfg!(feature = "record");

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn instrument(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute(options, item, Origin::Written)
}

/// What `instrument` puts on each item of an impl block, a trait or a module.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn inherited(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute(options, item, Origin::Inherited)
}

#[allow(missing_docs)]
#[proc_macro]
pub fn region(input: TokenStream) -> TokenStream {
    match Options::parse_after_name.parse(input) {
        Ok(options) => site::visit(&options, None),
        Err(error) => {
            let error = error.into_compile_error();
            quote!({ #error ::partitur::__private::NO_REGION })
        }
    }
    .into()
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Written,
    /// What cannot be measured is passed over instead of refused.
    Inherited,
}

fn attribute(options: TokenStream, item: TokenStream, origin: Origin) -> TokenStream {
    // The compiler explains half-typed code better than we could.
    let Ok(mut item) = syn::parse::<Item>(item.clone()) else {
        return item;
    };
    let outcome = syn::parse(options).and_then(|options| apply(&options, &mut item, origin));
    // The item stays, so that a mistake here is not followed by errors at each of its uses.
    let mut output = item.into_token_stream();
    output.extend(outcome.err().map(Error::into_compile_error));
    output.into()
}

fn apply(options: &Options, item: &mut Item, origin: Origin) -> syn::Result<()> {
    let Some(attributes) = container::attributes(item) else {
        return Err(Error::new(
            proc_macro2::Span::call_site(),
            "`#[instrument]` goes on a function with a body, an impl block, a trait or a module; \
             use `region!` for a piece of code",
        ));
    };
    // An item's own attribute comes first and replaces the inherited one.
    attributes.retain(|attribute| !container::is_inherited(attribute));
    match item {
        _ if options.skip => Ok(()),
        Item::Fn(function) => function::instrument(options, function, origin),
        _ => container::instrument(options, item),
    }
}
