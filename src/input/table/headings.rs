//! What the headings of columns say.

/// Headings of a column of labels, in order of preference.
pub(super) const LABELS: [&str; 8] =
    ["label", "class", "target", "species", "category", "group", "type", "class_val"];

/// Headings of a column that names rows.
pub(super) const IDS: [&str; 4] = ["id", "name", "specimen", "index"];

/// Words in the heading of a column that belongs to each point, and not to its outline.
const POINT_WORDS: [&str; 12] =
    ["coord", "point", "pt", "vertex", "index", "idx", "order", "seq", "landmark", "node", "t", "z"];

/// Any other word that ends so, such as `cellid`, heads an id.
const NOT_IDS: [&str; 5] = ["centroid", "hybrid", "valid", "solid", "grid"];

/// The words of a heading, in lower case. `X (px)` and `x_coord` both have the word `x`.
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(heading: &str) -> Self {
        let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.map(str::to_lowercase).collect())
    }

    pub fn any_of(&self, wanted: &[&str]) -> bool {
        self.0.iter().any(|word| wanted.contains(&word.as_str()))
    }

    pub fn has_number(&self) -> bool {
        self.0.iter().any(|word| word.parse::<u64>().is_ok())
    }

    pub fn belongs_to_points(&self) -> bool {
        self.0.iter().any(|word| POINT_WORDS.contains(&word.strip_suffix("id").unwrap_or(word)))
    }

    pub fn names_outlines(&self) -> bool {
        let is_id =
            |word: &String| word == "specimen" || (word.ends_with("id") && !NOT_IDS.contains(&word.as_str()));
        self.0.iter().any(is_id) && !self.belongs_to_points()
    }
}

/// A heading that ends in a number: `t12`, `x_3`, `Y.10`, or a number alone.
pub(super) struct Numbered {
    /// In lower case, without the marks before the number.
    pub stem: String,
    pub number: f64,
}

impl Numbered {
    pub fn of(heading: &str) -> Option<Self> {
        if let Some(number) = super::cells::number(heading) {
            return Some(Self { stem: String::new(), number });
        }
        let stem = heading.trim_end_matches(|c: char| !c.is_alphabetic());
        let digits = heading[stem.len()..].trim_matches(|c: char| !c.is_ascii_digit());
        Some(Self { stem: stem.to_lowercase(), number: digits.parse().ok()? })
    }
}

/// Whether a heading says nothing, as `0`, `V1` and `Column 2` do.
pub(super) fn is_generic(heading: &str) -> bool {
    let word = heading.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, ' ' | '_' | '.'));
    ["", "v", "var", "column", "id"].iter().any(|generic| word.eq_ignore_ascii_case(generic))
}
