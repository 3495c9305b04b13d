//! Keeps users' text from acting as anything but text.

use std::borrow::Cow;

/// Spells out control characters, and those that reorder a line, so that a terminal only shows them.
pub fn terminal_text(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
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
