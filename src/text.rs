//! Text for people: numbers that read well, and users' text kept from acting as anything but text.

use std::borrow::Cow;

/// Spells out control characters, and those that reorder a line, so that a terminal only shows them.
pub fn terminal_text(text: &str) -> Cow<'_, str> {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    spell_out(text, |c| c.is_control() || reorders(c))
}

/// Text for a CSV cell. What a spreadsheet would run as a formula gets a leading `'`, and terminal escapes
/// are spelled out. Numbers and line breaks stay as they are.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let spelled = spell_out(text, |c| c.is_control() && !matches!(c, '\n' | '\r' | '\t'));
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !text.parse().is_ok_and(f64::is_finite) { format!("'{spelled}").into() } else { spelled }
}

fn spell_out(text: &str, is_active: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A number with about four digits, for people.
pub fn short(number: f64) -> String {
    match number.abs() {
        size if size != 0.0 && !(1e-3..1e9).contains(&size) => format!("{number:.2e}"),
        size if size >= 1000.0 => format!("{number:.0}"),
        size if size >= 10.0 => format!("{number:.2}"),
        _ => format!("{number:.4}"),
    }
}

/// As in `1 shape` and `1,400 shapes`.
pub fn counted(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", groups.join(","))
}

/// A probability in whole percent, which never rounds to a certainty.
pub fn percent(probability: f64) -> String {
    match probability {
        ..0.01 => "<1%".to_owned(),
        ..=0.99 => format!("{:.0}%", 100.0 * probability),
        _ => ">99%".to_owned(),
    }
}
