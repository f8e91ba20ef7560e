//! Text as editors and shells really save it.

use std::borrow::Cow;

/// Drops a UTF-8 byte order mark, and turns UTF-16 into UTF-8. Other bytes come back as they are.
///
/// # Errors
///
/// Names an encoding that is recognised but cannot be read.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, [u8]>, &'static str> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => Ok(rest.into()),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] | [1..=255, 0, 0, 0, ..] | [0, 0, 0, 1..=255, ..] => {
            Err("UTF-32")
        }
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=255, 0, 1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=255, 0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => Ok(bytes.into()),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, [u8]>, &'static str> {
    let (units, odd) = bytes.as_chunks();
    let text = char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<String, _>>();
    text.ok().filter(|_| odd.is_empty()).map(|text| text.into_bytes().into()).ok_or("damaged UTF-16")
}
