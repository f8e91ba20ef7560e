//! Reads `forms.txt`.

use std::sync::LazyLock;

pub struct Form {
    /// A letter, then its sizes.
    pub ty: &'static str,
    marks: &'static str,
    pub text: &'static str,
}

/// What the marks of a form say.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Mark {
    Integers = b'i',
    Floats = b'f',
    Outermost = b't',
    Differentiates = b'\'',
    NotDifferentiated = b'!',
    CustomRule = b'r',
    MayFail = b'?',
    CallsHelper = b'+',
}

impl Form {
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.as_bytes().contains(&(mark as u8))
    }
}

pub static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let lines = include_str!("forms.txt")
        .lines()
        .filter(|line| !line.starts_with("--"));
    let form = |(head, text): (&'static str, &'static str)| {
        let (ty, marks) = head.split_once('/').unwrap_or((head, ""));
        Form { ty, marks, text }
    };
    lines
        .filter_map(|line| line.split_once(' '))
        .map(form)
        .collect()
});

/// Each name that the forms may mention, with its definition.
pub fn definitions() -> impl Iterator<Item = (&'static str, &'static str)> {
    FORMS
        .iter()
        .filter(|form| form.ty == "D")
        .filter_map(|form| form.text.split_once(' '))
}
