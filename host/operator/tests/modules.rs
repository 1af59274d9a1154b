//! The operator's modules form layers: none imports the crate root's items, and none import each other in a circle.
//!
//! Modules are compared with their siblings. An import from `a/x.rs` of `b/y.rs` is one from `a` of `b`, and one from
//! `a/x.rs` of `a/y.rs` is one between those two. A folder's `mod.rs` counts as one of its files. Test code is left out.

#![allow(clippy::unwrap_used)]

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A path from the crate root, which is itself the empty path.
type Names = Vec<String>;
/// For each module, every path into the crate that it mentions.
type Mentions = BTreeMap<Names, Vec<Names>>;
/// For each module, the siblings that it imports.
type Graph = BTreeMap<String, BTreeSet<String>>;

#[test]
fn the_operator_has_no_circle_and_imports_nothing_from_its_root() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mentions = read_crate(&|file| std::fs::read_to_string(src.join(file)).ok());
    assert!(mentions.contains_key(&names(["policies", "loader"])));

    let faults = faults(&mentions);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn a_circle_is_named_however_its_imports_are_written() {
    let files = [
        ("lib.rs", "mod a; mod b; pub mod c;"),
        ("a.rs", "use crate::{b::{self, One}, Root};"),
        ("b/mod.rs", "mod inner; pub struct One;"),
        ("b/inner.rs", "fn f() { println!(\"{}\", super::super::c::g()); }"),
        ("c.rs", "use super::a::*;"),
    ];
    assert_eq!(faults_in(&files), ["a imports crate::Root from the crate root", "circle: a -> b -> c -> a"]);
}

#[test]
fn a_circle_within_a_folder_is_named() {
    let files = [
        ("lib.rs", "mod a;"),
        ("a/mod.rs", "mod x; mod y; mod z; use z::Z; struct Shared;"),
        ("a/x.rs", "use super::y::Y;"),
        ("a/y.rs", "use crate::a::x::X;"),
        ("a/z.rs", "use super::Shared;"),
    ];
    assert_eq!(faults_in(&files), ["circle: a::self -> a::z -> a::self", "circle: a::x -> a::y -> a::x"]);
}

#[test]
fn comments_strings_and_tests_import_nothing() {
    let files = [
        ("lib.rs", "mod a; mod b; pub use a::A;"),
        ("a.rs", "use crate::b::B;"),
        ("b.rs", "/// [`crate::a`]\nconst B: &str = \"crate::a\"; #[cfg(test)] mod tests { use crate::a::A; }"),
    ];
    assert_eq!(faults_in(&files), [""; 0]);
}

fn faults_in(files: &[(&str, &str)]) -> Vec<String> {
    let files = BTreeMap::from_iter(files.iter().copied());
    faults(&read_crate(&|file| files.get(file).map(|text| text.to_string())))
}

fn names<const N: usize>(names: [&str; N]) -> Names {
    names.map(String::from).into()
}

fn faults(mentions: &Mentions) -> Vec<String> {
    let mut faults = BTreeSet::new();
    let mut graph = Graph::new();
    for (module, paths) in mentions {
        for path in paths {
            let mut imported = path.clone();
            while !mentions.contains_key(&imported) {
                imported.pop();
            }
            if imported == *module {
                continue;
            }
            if imported.is_empty() {
                faults.insert(format!("{} imports crate::{} from the crate root", module.join("::"), path.join("::")));
                continue;
            }
            let shared = module.iter().zip(&imported).take_while(|(one, other)| one == other).count();
            graph.entry(sibling(module, shared)).or_default().insert(sibling(&imported, shared));
        }
    }
    for module in graph.keys() {
        // Each circle is named once, from the first of its modules.
        if let Some(circle) = shortest_circle(&graph, module)
            && circle.iter().min() == Some(&module.as_str())
        {
            faults.insert(format!("circle: {}", circle.join(" -> ")));
        }
    }
    faults.into_iter().collect()
}

/// The entry that holds `module`, in the folder that its first `depth` names lead to.
fn sibling(module: &[String], depth: usize) -> String {
    match module.get(..=depth) {
        Some(entry) => entry.join("::"),
        None => format!("{}::self", module.join("::")),
    }
}

fn shortest_circle<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let mut routes = std::collections::VecDeque::from([vec![start]]);
    let mut reached = BTreeSet::new();
    while let Some(route) = routes.pop_front() {
        for next in graph.get(*route.last()?).into_iter().flatten() {
            let longer = [route.as_slice(), &[next.as_str()]].concat();
            if next == start {
                return Some(longer);
            }
            if reached.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

/// Gives the text of a file below `src`, if there is one.
type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

fn read_crate(files: Files) -> Mentions {
    let mut mentions = Mentions::new();
    read_module(files, &[], files("lib.rs").unwrap().parse().unwrap(), &mut mentions);
    mentions
}

fn read_module(files: Files, module: &[String], source: TokenStream, mentions: &mut Mentions) {
    let mut children = BTreeSet::new();
    let mut own_tokens = Vec::new();
    let tokens = without_tests(source);
    let mut rest = tokens.as_slice();
    while let [token, after @ ..] = rest {
        if let [TokenTree::Ident(keyword), TokenTree::Ident(name), body, after @ ..] = rest
            && keyword == "mod"
        {
            let child = [module, &[name.to_string()]].concat();
            read_module(files, &child, source_of(files, &child, body), mentions);
            children.insert(name.to_string());
            rest = after;
        } else {
            own_tokens.push(token.clone());
            rest = after;
        }
    }
    let paths = paths_in(&own_tokens).into_iter().filter_map(|path| resolve(module, &children, path));
    mentions.insert(module.into(), paths.collect());
}

/// `body` is what follows `mod name`: its items in braces, or a semicolon.
fn source_of(files: Files, module: &[String], body: &TokenTree) -> TokenStream {
    if let TokenTree::Group(items) = body {
        return items.stream();
    }
    let stem = module.join("/");
    files(&format!("{stem}.rs")).or_else(|| files(&format!("{stem}/mod.rs"))).unwrap().parse().unwrap()
}

/// Drops each item that is marked `#[cfg(test)]`.
fn without_tests(source: TokenStream) -> Vec<TokenTree> {
    let mut kept = Vec::new();
    let mut is_in_test = false;
    for token in source {
        let is_group = |wanted| matches!(&token, TokenTree::Group(group) if group.delimiter() == wanted);
        if is_in_test {
            let ends_item = is_group(Delimiter::Brace) || is_punctuation(&token, ';');
            is_in_test = !ends_item;
        } else if is_group(Delimiter::Bracket) && token.to_string().replace(' ', "") == "[cfg(test)]" {
            is_in_test = true;
        } else {
            kept.push(token);
        }
    }
    kept
}

fn is_punctuation(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == wanted)
}

/// What follows, if the tokens begin with `::`.
fn after_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [first, second, rest @ ..] if is_punctuation(first, ':') && is_punctuation(second, ':') => Some(rest),
        _ => None,
    }
}

/// Every path of two or more names, as it is written, at any depth.
fn paths_in(mut tokens: &[TokenTree]) -> Vec<Names> {
    let mut paths = Vec::new();
    while let [token, rest @ ..] = tokens {
        match token {
            TokenTree::Ident(_) if after_separator(rest).is_some() => {
                paths.extend(take_path(&mut tokens));
                continue;
            }
            TokenTree::Group(group) => paths.extend(paths_in(&Vec::from_iter(group.stream()))),
            TokenTree::Ident(_) | TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
        tokens = rest;
    }
    paths
}

/// Takes one path off the front. It stands for several if it has braces, as `a::{b, c::d}` does.
fn take_path(tokens: &mut &[TokenTree]) -> Vec<Names> {
    match *tokens {
        [TokenTree::Ident(name), rest @ ..] => {
            *tokens = rest;
            let Some(rest) = after_separator(rest) else { return vec![vec![name.to_string()]] };
            *tokens = rest;
            take_path(tokens).into_iter().map(|tail| [vec![name.to_string()], tail].concat()).collect()
        }
        [TokenTree::Group(braces), rest @ ..] => {
            *tokens = rest;
            let inside = Vec::from_iter(braces.stream());
            let branches = inside.split(|token| is_punctuation(token, ',')).filter(|branch| !branch.is_empty());
            branches.flat_map(|mut branch| take_path(&mut branch)).collect()
        }
        // A glob, or the arguments of a generic.
        _ => vec![Names::new()],
    }
}

/// The same path from the crate root. None if it leads to another crate, or starts from a name that was imported.
fn resolve(module: &[String], children: &BTreeSet<String>, path: Names) -> Option<Names> {
    let first = path.first()?;
    let is_in_crate = ["crate", "super", "self"].contains(&first.as_str()) || children.contains(first);
    if !is_in_crate {
        return None;
    }
    let mut resolved = module.to_vec();
    for name in path {
        match name.as_str() {
            "crate" => resolved.clear(),
            "super" => drop(resolved.pop()),
            "self" => {}
            _ => resolved.push(name),
        }
    }
    Some(resolved)
}
