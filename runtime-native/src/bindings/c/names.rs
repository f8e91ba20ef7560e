//! Futhark's rules for the C names of types and fields.

use arrc_interface::{Form, Interface, TypeId};
use arrc_values::ScalarType;
use md5::{Digest, Md5};

pub fn scalar(ty: ScalarType) -> String {
    match ty {
        ScalarType::Bool => "bool".into(),
        ScalarType::F16 => "uint16_t".into(),
        ScalarType::F32 => "float".into(),
        ScalarType::F64 => "double".into(),
        _ if ty.is_signed() => format!("int{}_t", ty.bits()),
        _ => format!("uint{}_t", ty.bits()),
    }
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// A name as part of an identifier.
pub fn escaped(name: &str) -> String {
    if name.chars().all(is_plain) {
        return name.into();
    }
    let code = |letter: char| match letter {
        '\'' => "zq".into(),
        'z' => "zz".into(),
        'Z' => "ZZ".into(),
        _ if is_plain(letter) => letter.to_string(),
        _ => format!("z{:x}U", u32::from(letter)),
    };
    name.chars().map(code).collect()
}

/// Reads a type that is made of plain names, arrays and tuples from the front of the text.
fn readable(text: &mut &str) -> Option<String> {
    let element = text.trim_start_matches("[]");
    let rank = (text.len() - element.len()) / 2;
    *text = element;
    if rank > 0 {
        return Some(format!("arr{rank}d_{}", readable(text)?));
    }
    let Some(inside) = text.strip_prefix('(') else {
        let (name, rest) = text.split_at(text.find(|own| !is_plain(own)).unwrap_or(text.len()));
        *text = rest;
        return (!name.is_empty()).then(|| name.into());
    };
    let mut components = Vec::new();
    *text = inside;
    while !text.starts_with(')') {
        *text = text.strip_prefix(", ").unwrap_or(text);
        components.push(readable(text)?);
    }
    *text = &text[1..];
    Some(format!("tup{}_{}", components.len(), components.join("_")))
}

/// What stands for a type that is no scalar in the names of its `struct` and its functions.
pub fn stem(interface: &Interface, id: TypeId) -> String {
    let ty = &interface[id];
    if let Form::Array { rank, element, .. } = ty.form
        && !ty.is_opaque()
    {
        return format!("{}_{rank}d", interface[element].name);
    }
    let mut rest = ty.name.as_str();
    match readable(&mut rest) {
        _ if ty.name == "()" => "opaque_unit".into(),
        Some(name) if rest.is_empty() => format!("opaque_{name}"),
        _ => {
            let digest = Md5::digest(&ty.name);
            let digits = digest.iter().map(|byte| format!("{byte:02x}"));
            format!("opaque_{}", digits.collect::<String>())
        }
    }
}

/// A C string literal. `?` is escaped because it may start a trigraph.
pub fn literal(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// A comment of one line, whatever the text.
pub fn comment(text: &str) -> String {
    let is_unsafe = |letter: char| letter.is_control() || matches!(letter, '\\' | '?');
    format!("// {}\n", text.replace(is_unsafe, " "))
}
