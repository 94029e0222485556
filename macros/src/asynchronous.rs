//! `#[instrument]` on a function whose work is done by a future.

use crate::function::{prepend, verbatim};
use crate::options::{DYNAMIC, Options};
use crate::site;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Error, Expr, ExprAsync, ExprAwait, ExprClosure, FnArg, Ident, Item, ItemFn, Pat,
    PatIdent, Path, Result, ReturnType, Signature, Stmt, Type, parse_quote,
};

/// Whether `function` is asynchronous; an error if it is and would be measured wrongly.
pub fn check(options: &Options, function: &mut ItemFn) -> Result<bool> {
    let body = match returned_future(function) {
        Some(Expr::Async(future)) => &mut future.block,
        _ => match function.sig.asyncness {
            Some(_) => &mut *function.block,
            None => return Ok(false),
        },
    };
    let mut guards = HeldGuards::default();
    guards.visit_block_mut(body);
    match &options.kind {
        Some(kind) if kind.bits & DYNAMIC != 0 => Err(Error::new(
            kind.written.span(),
            "an async function cannot be dynamic, because instances are numbered by thread; \
             tell its calls apart with `parameters(..)`",
        )),
        _ => guards.error.map_or(Ok(true), Err),
    }
}

pub fn instrument(options: &Options, function: &mut ItemFn) {
    let (target, plan) = (site::local("target"), site::local("plan"));
    let region = site::target(options, Some(&function.sig.ident));
    let settings = site::settings(options);
    // A statement of its own, so that no temporary that is not `Send` lives across an await.
    let prelude = quote! {
        let #plan = {
            let #target = #region;
            match #target.is_measured() {
                true => ::partitur::__private::Plan::new(#target, [#(#settings),*]),
                false => ::partitur::__private::Plan::NONE,
            }
        };
    };
    if let Some(future) = returned_future(function) {
        *future = Expr::Verbatim(quote!(#plan.wrap(#future)));
        // What the function does before it returns the future belongs to the same visit.
        let guard = site::local("_region");
        let set_up = (function.block.stmts.len() > 1)
            .then(|| quote!(let mut #plan = #plan; let #guard = #plan.open();));
        prepend(&mut function.block, Some(quote!(#prelude #set_up)));
        return;
    }
    let (captures, hint) = (captures(&function.sig), output_hint(&function.sig));
    let body = std::mem::take(&mut function.block.stmts);
    function.block.stmts = vec![verbatim(quote! {
        #prelude
        #plan.wrap(async move { #captures #hint { #(#body)* } }).await
    })];
}

/// The `async` block that a plain function ends in, alone or in `Box::pin`, which is how
/// `#[async_trait]` writes methods.
fn returned_future(function: &mut ItemFn) -> Option<&mut Expr> {
    if function.sig.asyncness.is_some() {
        return None;
    }
    let Stmt::Expr(last, None) = function.block.stmts.last_mut()? else {
        return None;
    };
    let future = match last {
        Expr::Call(call) => match &*call.func {
            Expr::Path(callee) if ends_with(&callee.path, &["Box", "pin"]) => {
                call.args.first_mut()?
            }
            _ => return None,
        },
        other => other,
    };
    matches!(future, Expr::Async(_)).then_some(future)
}

fn ends_with(path: &Path, words: &[&str]) -> bool {
    let mut segments = path.segments.iter().rev();
    let mut words = words.iter().rev();
    words.all(|word| segments.next().is_some_and(|last| last.ident == word))
}

/// A block drops what it captures in the order of first mention, and a function drops its
/// arguments last to first. Mentioning them in that order keeps the program's behaviour.
fn captures(signature: &Signature) -> TokenStream {
    struct Bindings(Vec<Ident>);
    impl VisitMut for Bindings {
        fn visit_pat_ident_mut(&mut self, pattern: &mut PatIdent) {
            self.0.push(pattern.ident.clone());
            visit_mut::visit_pat_ident_mut(self, pattern);
        }
    }
    let mut mentions = TokenStream::new();
    for argument in signature.inputs.iter().rev() {
        let mut bindings = Bindings(Vec::new());
        let attributes = match argument {
            FnArg::Receiver(receiver) => {
                bindings.0.push(receiver.self_token.into());
                &receiver.attrs
            }
            FnArg::Typed(typed) => {
                bindings.visit_pat_mut(&mut typed.pat.clone());
                &typed.attrs
            }
        };
        for name in bindings.0.iter().rev() {
            let conditions = attributes.iter().filter(|a| a.path().is_ident("cfg"));
            mentions.extend(quote!(#(#conditions)* let _ = &#name;));
        }
    }
    mentions
}

/// An `async` block takes its type from its first `return`; `?` and coercions need it early.
fn output_hint(signature: &Signature) -> Option<TokenStream> {
    struct EraseOpaque;
    impl VisitMut for EraseOpaque {
        fn visit_type_mut(&mut self, written: &mut Type) {
            match written {
                Type::ImplTrait(_) => *written = parse_quote!(_),
                _ => visit_mut::visit_type_mut(self, written),
            }
        }
    }
    let mut output = match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, output) if matches!(**output, Type::Never(_)) => return None,
        ReturnType::Type(_, output) => (**output).clone(),
    };
    EraseOpaque.visit_type_mut(&mut output);
    let value = site::local("value");
    Some(quote! {
        if let ::core::option::Option::Some(#value) = ::core::option::Option::None::<#output> {
            return #value;
        }
    })
}

/// Finds a `let guard = region!(..);` that certainly lives across an `.await`.
#[derive(Default)]
struct HeldGuards {
    /// The guards in scope that nothing ends early.
    open: Vec<Span>,
    error: Option<Error>,
}

impl VisitMut for HeldGuards {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.open.len();
        let mut rest = &mut block.stmts[..];
        while let [statement, later @ ..] = rest {
            self.visit_stmt_mut(statement);
            let guard = guard_of(statement).filter(|name| !mentions(quote!(#(#later)*), name));
            self.open.extend(guard.map(Ident::span));
            rest = later;
        }
        self.open.truncate(outer);
    }

    fn visit_expr_await_mut(&mut self, wait: &mut ExprAwait) {
        if let (Some(&guard), None) = (self.open.last(), &self.error) {
            let text = "this region would stay open across an `.await`, while the thread runs \
                        other tasks; end it before, or use `async { .. }.in_region(\"name\").await`";
            self.error = Some(Error::new(guard, text));
        }
        visit_mut::visit_expr_await_mut(self, wait);
    }

    // What these await is another future's affair.
    fn visit_expr_async_mut(&mut self, _: &mut ExprAsync) {}
    fn visit_expr_closure_mut(&mut self, _: &mut ExprClosure) {}
    fn visit_item_mut(&mut self, _: &mut Item) {}
}

fn guard_of(statement: &Stmt) -> Option<&Ident> {
    let Stmt::Local(local) = statement else {
        return None;
    };
    let (Pat::Ident(pattern), Expr::Macro(call)) = (&local.pat, &*local.init.as_ref()?.expr) else {
        return None;
    };
    let path = &call.mac.path;
    (path.is_ident("region") || ends_with(path, &["partitur", "region"])).then_some(&pattern.ident)
}

fn mentions(code: impl ToTokens, name: &Ident) -> bool {
    let mut pending = vec![code.into_token_stream()];
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Ident(word) if word == *name => return true,
                TokenTree::Group(group) => pending.push(group.stream()),
                _ => {}
            }
        }
    }
    false
}
