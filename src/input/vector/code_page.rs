//! The encoding that a shapefile declares for its text. What it cannot decode is an error, and is never replaced.

use encoding_rs::Encoding;
use oem_cp::code_table::DECODING_TABLE_CP_MAP;

pub(super) enum CodePage {
    /// UTF-8, for want of any other.
    Undeclared,
    Web(&'static Encoding),
    /// One of those of DOS, by its number.
    Dos(u16),
    Unknown(String),
}

impl CodePage {
    /// A .cpg names it as `UTF-8`, `1252`, `ANSI 1252`, `88591` or the like. With none, the table's language driver does.
    pub fn declared(cpg: Option<&str>, language_driver: u8) -> Self {
        let Some(name) = cpg.map(str::trim).filter(|name| !name.is_empty()) else {
            return of_language_driver(language_driver).and_then(Self::numbered).unwrap_or(Self::Undeclared);
        };
        let digits = name.trim_start_matches(|c: char| !c.is_ascii_digit());
        let iso = digits
            .strip_prefix("8859")
            .map(|part| format!("iso-8859-{}", part.trim_start_matches(['-', '_'])));
        let labelled =
            Encoding::for_label_no_replacement(iso.as_deref().unwrap_or(name).as_bytes()).map(Self::Web);
        labelled
            .or_else(|| Self::numbered(digits.parse().ok()?))
            .unwrap_or_else(|| Self::Unknown(name.chars().take(40).collect()))
    }

    fn numbered(number: u16) -> Option<Self> {
        let of_dos = || DECODING_TABLE_CP_MAP.get(&number).map(|_| Self::Dos(number));
        codepage::to_encoding_no_replacement(number).map(Self::Web).or_else(of_dos)
    }

    /// A text that fills its field may have been cut in the middle of its last letter, which is then left out.
    pub fn decode(&self, bytes: &[u8], fills_field: bool) -> Result<String, String> {
        let whole = |bytes: &[u8]| match self {
            _ if bytes.is_ascii() => String::from_utf8(bytes.to_vec()).ok(),
            Self::Undeclared => String::from_utf8(bytes.to_vec()).ok(),
            Self::Web(encoding) => {
                encoding.decode_without_bom_handling_and_without_replacement(bytes).map(Into::into)
            }
            Self::Dos(number) => DECODING_TABLE_CP_MAP.get(number)?.decode_string_checked(bytes),
            Self::Unknown(_) => None,
        };
        let cut = || match (self, str::from_utf8(bytes)) {
            (Self::Web(encoding), Err(error))
                if *encoding == encoding_rs::UTF_8 && error.error_len().is_none() =>
            {
                whole(&bytes[..error.valid_up_to()])
            }
            _ => None,
        };
        whole(bytes).or_else(|| cut().filter(|_| fills_field)).ok_or_else(|| {
            let text = bytes.escape_ascii();
            let why = match self {
                Self::Undeclared => "is not UTF-8, and no other encoding is declared".to_owned(),
                Self::Web(encoding) => format!("is not in the declared encoding, {}", encoding.name()),
                Self::Dos(number) => format!("is not in the declared code page, {number}"),
                Self::Unknown(name) => format!("is in the encoding {name:?}, which ridx does not know"),
            };
            format!(
                "the text \"{text}\" {why}; name its code page, such as 1252, in a .cpg file beside the .shp"
            )
        })
    }
}

/// The code page that byte 29 of a table's header stands for.
fn of_language_driver(driver: u8) -> Option<u16> {
    Some(match driver {
        1 | 9 | 11 | 13 | 15 | 17 | 21 | 24 | 25 | 27 => 437,
        2 | 10 | 14 | 16 | 18 | 20 | 22 | 26 | 29 | 37 | 55 => 850,
        3 | 87 | 88 | 89 => 1252,
        4 => 10000,
        8 | 23 | 102 => 865,
        19 | 123 => 932,
        28 | 108 => 863,
        31 | 34 | 35 | 64 | 100 | 135 => 852,
        36 => 860,
        38 | 101 => 866,
        77 | 122 => 936,
        78 | 121 => 949,
        79 | 120 => 950,
        80 | 124 => 874,
        103 => 861,
        106 | 134 => 737,
        107 | 136 => 857,
        125 => 1255,
        126 => 1256,
        200 => 1250,
        201 => 1251,
        202 => 1254,
        203 => 1253,
        204 => 1257,
        _ => return None,
    })
}
