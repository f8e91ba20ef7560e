//! A generated program, and its text.

use crate::forms::definitions;
use std::fmt;

const PARAMETERS: &str = "[n] [m] (x: t) (xs: [n]t) (ys: [m]t) (xss: [n][m]t)";

/// The gradient of `main` with respect to `x` and `xs`, by each mode.
const GRADIENTS: &str = "\
entry reverse_mode PARAMETERS =
  let (dx, dxs) = vjp (\\(x, xs) -> main x xs ys xss) (x, xs) 1 in [dx] ++ dxs
entry forward_mode PARAMETERS =
  let along k = jvp (\\(x, xs) -> main x xs ys xss) (x, xs) (T.bool (k == 0), tabulate n (\\i -> T.bool (k == i + 1)))
  in tabulate (1 + n) along
";

/// A letter as in `forms.txt`, then its sizes.
pub type Type = String;

#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    Text(String),
    Node(Type, Vec<Tree>),
}

impl fmt::Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(text),
            Self::Node(_, parts) => match &parts[..] {
                [Self::Text(word)] if word.chars().all(char::is_alphanumeric) => {
                    formatter.write_str(word)
                }
                _ => write!(
                    formatter,
                    "({})",
                    parts.iter().map(Self::to_string).collect::<String>()
                ),
            },
        }
    }
}

impl Tree {
    /// The simplest expression of a type that needs no local variable. A position has none.
    pub fn simplest(ty: &str) -> Option<Self> {
        let vector = |size: char| match size {
            'n' => "xs".into(),
            'm' => "ys".into(),
            _ => format!("tabulate {size} (\\i -> x + T.i64 i)"),
        };
        let text = match ty.chars().collect::<Vec<_>>()[..] {
            ['S'] => "x".into(),
            ['B'] => "x > 0".into(),
            ['I'] => "n".into(),
            ['R'] => "xs".into(),
            ['V', size] => vector(size),
            ['M', 'n', 'm'] => "xss".into(),
            ['M', 'm', 'n'] => "transpose xss".into(),
            ['M', rows, columns] => {
                format!(
                    "map (\\e -> map (\\f -> e - 2 * f) ({})) ({})",
                    vector(columns),
                    vector(rows)
                )
            }
            _ => return None,
        };
        Some(Self::Node(ty.into(), vec![Self::Text(text)]))
    }
}

#[derive(Clone, Debug)]
pub struct Generated {
    pub element: &'static str,
    pub inline: bool,
    /// Whether `main` gives an element, and there are entry points for its gradient.
    pub is_differentiated: bool,
    /// Those of the two helpers, and of `main`.
    pub bodies: [Tree; 3],
}

/// Which of its two spellings each form gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Tested,
    /// With this value in place of a failure.
    Plain {
        poison: u8,
    },
}

impl Spelling {
    fn choose(self, text: &str) -> String {
        let (mut chosen, mut is_kept) = (String::new(), Vec::new());
        for letter in text.chars() {
            match letter {
                '⟦' => is_kept.push(self == Self::Tested),
                '¦' => is_kept
                    .last_mut()
                    .into_iter()
                    .for_each(|is_kept| *is_kept = !*is_kept),
                '⟧' => drop(is_kept.pop()),
                _ if is_kept.contains(&false) => {}
                _ => chosen.push(letter),
            }
        }
        chosen
    }
}

impl Generated {
    pub fn entries(&self) -> &'static [&'static str] {
        if self.is_differentiated {
            &["main", "reverse_mode", "forward_mode"]
        } else {
            &["main"]
        }
    }

    pub fn text(&self, spelling: Spelling) -> String {
        let Self {
            element,
            inline,
            is_differentiated,
            bodies: [scalar, vector, main],
        } = self;
        let mut text = spelling.choose(&format!("def main {PARAMETERS} =\n  {main}\n"));
        if *is_differentiated {
            text += &GRADIENTS.replace("PARAMETERS", PARAMETERS);
        }
        let attribute = if *inline { "" } else { "#[noinline] " };
        let helper = |name, result, body| {
            (
                name,
                format!("{attribute}def {name} {PARAMETERS} : {result} =\n  {body}"),
            )
        };
        let poison = if let Spelling::Plain { poison } = spelling {
            poison
        } else {
            0
        };
        let constants = [
            ("poison", format!("def poison = T.i32 {poison}")),
            // The square of this is too small for its type.
            (
                "tiny",
                format!(
                    "def tiny : t = 1e-{}",
                    if *element == "f32" { 30 } else { 200 }
                ),
            ),
        ];
        let fixed = definitions().map(|(name, definition)| (name, definition.into()));
        let helpers = [
            helper("vector", "[n]t", vector),
            helper("scalar", "t", scalar),
        ];
        for (name, definition) in helpers.into_iter().chain(fixed).chain(constants) {
            if text.contains(name) {
                text = spelling.choose(&definition) + "\n" + &text;
            }
        }
        format!(
            "module T = {element}\ntype t = {element}\n{}",
            text.replace(".T ", &format!(".{element} "))
        )
    }
}

impl fmt::Display for Generated {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text(Spelling::Tested))
    }
}
