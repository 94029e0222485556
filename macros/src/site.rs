//! The code of one call site.

use crate::RECORD;
use crate::options::{FUNCTION, Options, Parameter};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, LitStr};

enum Name<'a> {
    OfFunction,
    Fixed(&'a LitStr),
    Formatted(&'a LitStr),
    Computed(&'a Expr),
}

impl<'a> Name<'a> {
    fn of(name: Option<&'a Expr>) -> Self {
        match name {
            None => Self::OfFunction,
            // What another macro passes on as an expression.
            Some(Expr::Group(group)) => Self::of(Some(&group.expr)),
            Some(Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            })) => match text.value().contains(['{', '}']) {
                true => Self::Formatted(text),
                false => Self::Fixed(text),
            },
            Some(other) => Self::Computed(other),
        }
    }
}

/// A name that the user's code cannot see.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// An expression for the `Target` that the options describe, in `function` or in a `region!`.
pub fn target(options: &Options, function: Option<&Ident>) -> TokenStream {
    let default_kind = function.map_or(0, |_| FUNCTION);
    let kind = options.kind.as_ref().map_or(default_kind, |kind| kind.bits);
    let span = function.map_or_else(Span::call_site, Ident::span);
    let place = quote_spanned!(span=> ::core::file!(), ::core::line!());
    let description = quote!(::partitur::__private::Description::new(#kind, #place));
    let cached = |name| {
        quote!({
            static SITE: ::partitur::__private::Site =
                ::partitur::__private::Site::new(#name, #description);
            SITE.target()
        })
    };
    let by_name = |call| {
        quote!(match ::partitur::__private::is_off() {
            true => ::partitur::__private::Target::NONE,
            false => const { &#description }.#call,
        })
    };
    match Name::of(options.name.as_ref()) {
        Name::Fixed(text) => cached(quote!(::partitur::__private::Name::Given(#text))),
        // Only the compiler knows which type a method belongs to.
        Name::OfFunction => cached(quote!(::partitur::__private::Name::OfFunction {
            module: ::core::module_path!(),
            marker: || ::core::any::type_name_of_val(&|| ()),
        })),
        Name::Formatted(text) => by_name(quote!(formatted(::core::format_args!(#text)))),
        Name::Computed(name) => {
            let name = text_of(name);
            by_name(quote!(named(#name)))
        }
    }
}

fn text_of(name: &Expr) -> TokenStream {
    quote_spanned!(name.span()=> ::core::convert::AsRef::<str>::as_ref(&(#name)))
}

/// For each parameter, an expression for its `Setting`.
pub fn settings(options: &Options) -> impl Iterator<Item = TokenStream> {
    options.parameters.iter().map(|Parameter { name, value }| {
        let call = quote_spanned!(value.span()=> setting(&(#value)));
        quote!({
            static __PARTITUR_PARAMETER: ::partitur::__private::Parameter =
                ::partitur::__private::Parameter::new(#name);
            __PARTITUR_PARAMETER.#call
        })
    })
}

/// An expression that begins a visit and gives its guard.
pub fn visit(options: &Options, function: Option<&Ident>) -> TokenStream {
    if !RECORD {
        let checks = checks(options);
        return quote!({ #checks ::partitur::__private::NO_REGION });
    }
    let target = target(options, function);
    if options.parameters.is_empty() {
        return quote!(::partitur::__private::Target::enter(#target));
    }
    let (guard, settings) = (local("guard"), settings(options));
    // The parameters of a filtered region must not end up with its caller.
    quote!({
        let #guard = ::partitur::__private::Target::enter(#target);
        if #guard.is_measured() {
            #(::partitur::__private::Setting::apply(#settings);)*
        }
        #guard
    })
}

/// Code that never runs, but keeps the user's expressions used and checked without `record`.
pub fn checks(options: &Options) -> Option<TokenStream> {
    let name = match Name::of(options.name.as_ref()) {
        Name::OfFunction | Name::Fixed(_) => None,
        Name::Formatted(text) => Some(quote!(::core::format_args!(#text))),
        Name::Computed(name) => Some(text_of(name)),
    };
    let values = options.parameters.iter().map(|Parameter { value, .. }| {
        quote_spanned!(value.span()=> ::partitur::__private::is_value(&(#value)))
    });
    let uses: Vec<_> = name.into_iter().chain(values).collect();
    (!uses.is_empty()).then(|| quote!(if false { #(let _ = #uses;)* }))
}
