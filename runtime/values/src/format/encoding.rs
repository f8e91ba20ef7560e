//! The one place where bytes become text.

use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;

/// The stream as UTF-8, without the byte-order mark that may declare another encoding. A stream with no mark
/// passes unchanged, so it may hold binary values.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

/// The whole text of a file. The error is a clause that names the line.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    let mut text = Vec::new();
    decoded(bytes)
        .read_to_end(&mut text)
        .map_err(|error| error.to_string())?;
    String::from_utf8(text).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        format!(
            "line {line} is not UTF-8, but perhaps Latin-1 or Windows-1252; save the file as UTF-8"
        )
    })
}
