//! The part of a Rust file that can change what it computes.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// The tokens of `source`, without comments, documentation, layout or `#[cfg(test)]` modules.
pub fn significant(source: &str) -> String {
    // A file that does not tokenize will not compile either, and rustc explains it better.
    let Ok(stream) = source.parse() else { return source.to_owned() };
    let mut text = String::new();
    append(stream, &mut text);
    text
}

fn append(stream: TokenStream, text: &mut String) {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut rest = &tokens[..];
    while let Some(token) = rest.first() {
        if let Some(length) = insignificant_prefix(rest) {
            rest = &rest[length..];
            continue;
        }
        match token {
            TokenTree::Group(group) => {
                text.push_str(&format!("{:?}(", group.delimiter()));
                append(group.stream(), text);
                text.push_str(") ");
            }
            TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint => {
                text.push(punct.as_char());
            }
            other => text.push_str(&format!("{other} ")),
        }
        rest = &rest[1..];
    }
}

/// The length of the doc attribute or test module that `tokens` starts with.
fn insignificant_prefix(tokens: &[TokenTree]) -> Option<usize> {
    let is = |index: usize, text: &str| match tokens.get(index) {
        Some(TokenTree::Group(_)) | None => false,
        Some(token) => token.to_string() == text,
    };
    let at = if is(1, "!") { 2 } else { 1 };
    let attribute = match tokens.get(at) {
        Some(TokenTree::Group(group)) if is(0, "#") && group.delimiter() == Delimiter::Bracket => {
            group.stream().to_string().replace(' ', "")
        }
        _ => return None,
    };
    if attribute.starts_with("doc=") {
        return Some(at + 1);
    }
    // `mod`, its name, and a body or a semicolon.
    (attribute == "cfg(test)" && is(at + 1, "mod")).then_some((at + 4).min(tokens.len()))
}

#[cfg(test)]
mod tests {
    use super::significant;

    #[test]
    fn comments_layout_and_tests_do_not_count() {
        let dressed = "//! Sums.\n/// Adds one.\nfn f(x: u8) -> u8 {\n    x + 1 // why\n}\n\
                       #[cfg(test)]\nmod tests { fn t() {} }\n#[cfg(test)]\nmod more;";
        assert_eq!(significant(dressed), significant("fn f(x: u8) -> u8 { x + 1 }"));
    }

    #[test]
    fn any_change_of_code_counts() {
        let versions = [
            "fn f() { a && b }",
            "fn f() { a & &b }",
            "fn f() { g(\"// one\") }",
            "fn f() { g(\"// two\") }",
            "fn f() { g[\"// two\"] }",
            "#[cfg(test)] mod t; fn after() { 1 }",
            "#[cfg(test)] mod t; fn after() { 2 }",
        ];
        let distinct: std::collections::HashSet<_> = versions.map(significant).into();
        assert_eq!(distinct.len(), versions.len());
    }
}
