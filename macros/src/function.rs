//! `#[instrument]` on a function.

use crate::options::Options;
use crate::{Origin, RECORD, asynchronous, site};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, Error, Expr, ItemFn, Result, Stmt};

pub fn instrument(options: &Options, function: &mut ItemFn, origin: Origin) -> Result<()> {
    match refusal(function) {
        Some(_) if origin == Origin::Inherited => return Ok(()),
        Some(refusal) => return Err(refusal),
        None => {}
    }
    let is_async = asynchronous::check(options, function)?;
    if !RECORD {
        prepend(&mut function.block, site::checks(options));
    } else if is_async {
        asynchronous::instrument(options, function);
    } else {
        let guard = site::local("_region");
        let visit = site::visit(options, Some(&function.sig.ident));
        prepend(&mut function.block, Some(quote!(let #guard = #visit;)));
    }
    Ok(())
}

fn refusal(function: &ItemFn) -> Option<Error> {
    if let Some(word) = function.sig.constness {
        let text = "a `const fn` cannot be measured, because it may run at compile time";
        return Some(Error::new(word.span, text));
    }
    let naked = function.attrs.iter().find(|attribute| {
        let list = attribute.meta.require_list();
        list.is_ok_and(|list| list.path.is_ident("unsafe") && list.tokens.to_string() == "naked")
    })?;
    let text = "a naked function cannot be measured, because it holds only assembly";
    Some(Error::new_spanned(naked, text))
}

/// Makes `code` the first that runs in `block`. Leading items stay in front, as lints want them.
pub fn prepend(block: &mut Block, code: Option<TokenStream>) {
    let statements = &mut block.stmts;
    let is_item = |statement: &&Stmt| matches!(statement, Stmt::Item(_));
    let place = statements.iter().take_while(is_item).count();
    statements.insert(place, verbatim(code));
}

pub fn verbatim(code: impl ToTokens) -> Stmt {
    Stmt::Expr(Expr::Verbatim(code.into_token_stream()), None)
}
