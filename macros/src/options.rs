//! What stands between the parentheses of `#[instrument(..)]` and `region!(..)`.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parenthesized, parse_quote, token};

pub const FUNCTION: u32 = 1;
pub const DYNAMIC: u32 = 4;
/// With the bits of the runtime's `RegionType`.
const KINDS: [(&str, u32); 4] = [
    ("function", FUNCTION),
    ("loop", 2),
    ("dynamic", DYNAMIC),
    ("phase", 8),
];

#[derive(Default)]
pub struct Options {
    pub name: Option<Expr>,
    pub kind: Option<Kind>,
    pub parameters: Vec<Parameter>,
    pub skip: bool,
}

pub struct Kind {
    pub written: LitStr,
    pub bits: u32,
}

pub struct Parameter {
    pub name: LitStr,
    pub value: Expr,
}

impl Options {
    /// The input of `region!`.
    pub fn parse_after_name(input: ParseStream) -> Result<Self> {
        if input.is_empty() || input.peek(Ident) && input.peek2(Token![=]) {
            let text = "a region begins with its name, as in `region!(\"solve\")`";
            return Err(Error::new(input.span(), text));
        }
        let name = Some(input.parse()?);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        let known = ["kind", "parameters"];
        let hint = "the options are `kind = \"..\"` and `parameters(..)`; \
                    a value goes inside the name, as in `region!(\"step {i}\")`";
        let options = Self::parse_list(input, &known, hint)?;
        Ok(Self { name, ..options })
    }

    fn parse_list(input: ParseStream, known: &[&str], hint: &str) -> Result<Self> {
        let mut options = Self::default();
        let mut seen = Vec::new();
        while !input.is_empty() {
            let key = Ident::parse_any(input).map_err(|error| Error::new(error.span(), hint))?;
            let refuse = |text| Err(Error::new(key.span(), text));
            if seen.contains(&key) {
                return refuse(format!("`{key}` is given twice"));
            }
            match key.to_string().as_str() {
                word if !known.contains(&word) => {
                    return refuse(format!("unknown option `{word}`: {hint}"));
                }
                "name" if input.parse::<Token![=]>().is_ok() => options.name = Some(input.parse()?),
                "kind" if input.parse::<Token![=]>().is_ok() => options.kind = Some(input.parse()?),
                "parameters" if input.peek(token::Paren) => {
                    let list;
                    parenthesized!(list in input);
                    let list = Punctuated::<_, Token![,]>::parse_terminated(&list)?;
                    options.parameters.extend(list);
                }
                "skip" if input.peek(token::Paren) => {
                    let text = "`skip` leaves out the whole item and takes no list; \
                                arguments are recorded only if `parameters(..)` names them";
                    return refuse(text.into());
                }
                "skip" => options.skip = true,
                _ => return refuse(format!("`{key}` needs a value: {hint}")),
            }
            seen.push(key);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if options.skip && seen.len() > 1 {
            let text = "`skip` leaves the item unmeasured, so it takes no other option";
            return Err(Error::new(Span::call_site(), text));
        }
        Ok(options)
    }
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let hint = "the options are `name = \"..\"`, `kind = \"..\"`, `parameters(..)` and `skip`";
        Self::parse_list(input, &["name", "kind", "parameters", "skip"], hint)
    }
}

impl Parse for Kind {
    fn parse(input: ParseStream) -> Result<Self> {
        let text = "a kind is \"function\", \"loop\", \"phase\" or \"dynamic\", \
                    or several of them, as in \"dynamic loop\"";
        let written: LitStr = input.parse().map_err(|e| Error::new(e.span(), text))?;
        let bits = written.value().split(' ').try_fold(0, |bits, word| {
            let known = KINDS.iter().find(|(name, _)| *name == word);
            known.map(|(_, bit)| bits | bit)
        });
        let bits = bits.ok_or_else(|| Error::new(written.span(), text))?;
        Ok(Self { written, bits })
    }
}

impl Parse for Parameter {
    fn parse(input: ParseStream) -> Result<Self> {
        let refusal = input.error("a parameter is a variable, or `name = value`");
        let (name, variable) = if let Ok(name) = input.parse::<LitStr>() {
            (name, None)
        } else {
            let word = Ident::parse_any(input).map_err(|_| refusal.clone())?;
            let name = LitStr::new(&word.unraw().to_string(), word.span());
            (name, Some(word))
        };
        let value = match variable {
            _ if input.parse::<Token![=]>().is_ok() => input.parse()?,
            Some(variable) if input.is_empty() || input.peek(Token![,]) => {
                syn::parse2(parse_quote!(#variable))?
            }
            _ => return Err(refusal),
        };
        Ok(Self { name, value })
    }
}
