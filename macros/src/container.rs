//! `#[instrument]` on an impl block, a trait or a module.
//!
//! Each member gets the attribute `inherited`, behind its own attributes. The compiler then expands
//! the members one by one, so a member's own `#[instrument]` wins however it is spelt, under
//! `cfg_attr` too.

use crate::options::Options;
use quote::ToTokens;
use syn::{Attribute, Error, ImplItem, Item, Result, TraitItem, parse_quote};

pub fn instrument(options: &Options, item: &mut Item) -> Result<()> {
    let name = options.name.as_ref().map(ToTokens::to_token_stream);
    let parameter = options.parameters.first().map(|p| p.name.to_token_stream());
    if let Some(option) = name.or(parameter) {
        let text = "a name or a parameter belongs to one function; \
                    give that function its own `#[instrument(..)]`";
        return Err(Error::new_spanned(option, text));
    }
    let kind = options.kind.iter().map(|kind| &kind.written);
    let inherited: Attribute = parse_quote!(#[::partitur::__private::inherited(#(kind = #kind)*)]);
    for attributes in members(item) {
        attributes.push(inherited.clone());
    }
    Ok(())
}

pub fn is_inherited(attribute: &Attribute) -> bool {
    let words = attribute.path().segments.iter().map(|word| &word.ident);
    words.eq(["partitur", "__private", "inherited"])
}

/// The attributes of an item that `#[instrument]` applies to.
pub fn attributes(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    match item {
        Item::Fn(item) => Some(&mut item.attrs),
        Item::Impl(item) => Some(&mut item.attrs),
        Item::Trait(item) => Some(&mut item.attrs),
        Item::Mod(item) if item.content.is_some() => Some(&mut item.attrs),
        _ => None,
    }
}

fn members(item: &mut Item) -> Vec<&mut Vec<Attribute>> {
    match item {
        Item::Impl(block) => (block.items.iter_mut())
            .filter_map(|member| match member {
                ImplItem::Fn(method) => Some(&mut method.attrs),
                _ => None,
            })
            .collect(),
        Item::Trait(block) => (block.items.iter_mut())
            .filter_map(|member| match member {
                TraitItem::Fn(method) if method.default.is_some() => Some(&mut method.attrs),
                _ => None,
            })
            .collect(),
        Item::Mod(module) => (module.content.iter_mut())
            .flat_map(|(_, items)| items.iter_mut().filter_map(attributes))
            .collect(),
        _ => Vec::new(),
    }
}
