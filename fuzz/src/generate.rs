//! Generates well-typed programs, by filling the typed holes of the forms in `forms.txt`.
//!
//! Elements are integers, whose arithmetic is exact and wraps around. So every way of running a program must
//! give the very same result, derivatives included, in whatever order it adds. No program can fail.

use crate::random::Random;
use std::fmt;

const SIZES: [char; 3] = ['n', 'm', '3'];
const PARAMETERS: &str = "[n] [m] (x: t) (xs: [n]t) (ys: [m]t) (xss: [n][m]t)";

/// A letter as in `forms.txt`, then its sizes.
type Type = String;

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
                [Self::Text(word)] if word.chars().all(char::is_alphanumeric) => formatter.write_str(word),
                _ => write!(formatter, "({})", parts.iter().map(Self::to_string).collect::<String>()),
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
                format!("map (\\e -> map (\\f -> e - 2 * f) ({})) ({})", vector(columns), vector(rows))
            }
            _ => return None,
        };
        Some(Self::Node(ty.into(), vec![Self::Text(text)]))
    }
}

#[derive(Clone, Debug)]
pub struct Generated {
    element: &'static str,
    inline: bool,
    /// Those of the two helpers, and of `main`.
    pub bodies: [Tree; 3],
}

impl fmt::Display for Generated {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { element, inline, bodies: [scalar, vector, main] } = self;
        let (attribute, main) = (if *inline { "" } else { "#[noinline] " }, main.to_string());
        writeln!(formatter, "module T = {element}\ntype t = {element}")?;
        for (name, result, body) in [("scalar", "t", scalar), ("vector", "[n]t", vector)] {
            if main.contains(name) {
                writeln!(formatter, "{attribute}def {name} {PARAMETERS} : {result} =\n  {body}")?;
            }
        }
        writeln!(formatter, "def main {PARAMETERS} =\n  {main}")
    }
}

struct Form {
    ty: &'static str,
    mark: Option<char>,
    text: &'static str,
}

#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    /// How many derivatives are being taken.
    order: usize,
    in_helper: bool,
}

struct Generator {
    random: Random,
    forms: Vec<Form>,
    /// The local variables, innermost last.
    scope: Vec<(String, Type)>,
    nodes: usize,
}

pub fn program(seed: u64) -> Generated {
    let lines = include_str!("forms.txt").lines().filter(|line| !line.starts_with("--"));
    let form = |(head, text): (&'static str, &'static str)| {
        let ty = head.trim_end_matches(['!', '\'', '+']);
        Form { ty, mark: head[ty.len()..].chars().next(), text }
    };
    let forms = lines.filter_map(|line| line.split_once(' ')).map(form).collect();
    let mut generator = Generator { random: Random(seed), forms, scope: vec![], nodes: 0 };
    let element = ["i32", "i32", "i32", "i64", "i8", "u16"][generator.random.below(6)];
    let result = ["S", "Vn", "Vn", "Mnm", "Mnm", "Mmn", "Mnn", "R"][generator.random.below(8)];
    let (inline, depth) = (generator.random.below(2) == 0, 2 + generator.random.below(3));
    // A helper may be called under a derivative.
    let helper = Context { depth: 2, order: 1, in_helper: true };
    let bodies = [("S", helper), ("Vn", helper), (result, Context { depth, order: 0, in_helper: false })];
    Generated {
        element,
        inline,
        bodies: bodies.map(|(ty, context)| generator.expression(ty, context).unwrap_or(Tree::Text("x".into()))),
    }
}

/// Arguments for `main`, as text.
pub fn arguments(seed: u64, n: usize, m: usize, generated: &Generated) -> String {
    let mut random = Random(seed);
    let (element, least) = (generated.element, if generated.element.starts_with('u') { 0 } else { -4 });
    let mut number = || (least + random.below(9) as i64).to_string();
    let mut row = |count: usize| format!("[{}]", (0..count).map(|_| number()).collect::<Vec<_>>().join(", "));
    let mut vector = |count: usize| if count == 0 { format!("empty([0]{element})") } else { row(count) };
    let (scalar, xs, ys) = (vector(1).replace(['[', ']'], ""), vector(n), vector(m));
    let rows = format!("[{}]", (0..n).map(|_| vector(m)).collect::<Vec<_>>().join(", "));
    format!("{scalar} {xs} {ys} {}", if n * m == 0 { format!("empty([{n}][{m}]{element})") } else { rows })
}

impl Generator {
    /// Gives nothing only for a position, when none is in scope.
    fn expression(&mut self, ty: &str, context: Context) -> Option<Tree> {
        if context.depth > 0 && (context.depth > 2 || self.random.below(5) > 0) {
            let allowed = |form: &Form| match form.mark {
                Some('!') => context.order == 0,
                Some('\'') => context.order < 2 && !context.in_helper,
                Some(_) => !context.in_helper,
                None => true,
            };
            let fitting: Vec<usize> = (0..self.forms.len())
                .filter(|at| self.forms[*at].ty[..1] == ty[..1] && allowed(&self.forms[*at]))
                .collect();
            for _ in 0..4 {
                let Some(&form) = self.random.pick(&fitting) else { break };
                if let Some(tree) = self.fill(form, ty, context) {
                    return Some(tree);
                }
            }
        }
        // Recent variables are the likeliest, so that a function depends on its parameters.
        let fits = |variable: &&(String, Type)| variable.1 == ty || ty == "I" && variable.1.starts_with('P');
        let variable = self.scope.iter().rev().filter(fits).find(|_| self.random.below(4) > 0 || ty.starts_with('P'));
        let constant = (ty == "S" && self.random.below(4) == 0).then(|| format!("T.i32 {}", self.random.below(4)));
        let leaf = variable.map(|variable| variable.0.clone()).or(constant).or_else(|| self.read_local(ty));
        leaf.map(|text| Tree::Node(ty.into(), vec![Tree::Text(text)])).or_else(|| Tree::simplest(ty))
    }

    /// An element that depends on the innermost local array.
    fn read_local(&mut self, ty: &str) -> Option<String> {
        let (name, array) = self.scope.iter().rev().find(|variable| ty == "S" && variable.1.starts_with(['V', 'M']))?;
        let position = |size: char| {
            self.scope.iter().rev().find(|variable| variable.1 == format!("P{size}")).map(|variable| variable.0.clone())
        };
        Some(match array.chars().skip(1).map(position).collect::<Option<Vec<_>>>() {
            Some(positions) => format!("{name}[{}]", positions.join(", ")),
            None if array.len() == 2 => format!("T.sum {name}"),
            None => format!("T.sum (flatten {name})"),
        })
    }

    fn fill(&mut self, form: usize, ty: &str, context: Context) -> Option<Tree> {
        let Form { mark, text, .. } = self.forms[form];
        // Sizes are drawn from those of the variables in scope more often than not, so that those get used.
        let nearby: Vec<char> = self
            .scope
            .iter()
            .rev()
            .take(2)
            .flat_map(|variable| variable.1.chars().skip(1))
            .chain(SIZES)
            .chain(['n'])
            .collect();
        let mut sizes = [(); 4].map(|()| self.random.pick(&nearby).copied().unwrap_or('n'));
        sizes.iter_mut().zip(ty.chars().skip(1)).for_each(|(size, wanted)| *size = wanted);
        let sized = |letter: char| sizes.get((letter as usize).wrapping_sub('a' as usize)).copied().unwrap_or(letter);
        self.nodes += 1;
        let suffix = self.nodes;
        let inner =
            Context { depth: context.depth - 1, order: context.order + usize::from(mark == Some('\'')), ..context };
        let mut parts = vec![];
        for (position, piece) in text.split(['‹', '›']).enumerate() {
            if position % 2 == 0 {
                let (mut written, mut letters) = (String::new(), piece.chars());
                while let Some(letter) = letters.next() {
                    match letter {
                        '$' => written += &format!("{}{suffix}", letters.next()?),
                        '@' => written += &sized(letters.next()?).to_string().replace('3', "3i64"),
                        _ => written.push(letter),
                    }
                }
                parts.push(Tree::Text(written));
                continue;
            }
            let (outer, mut words) = (self.scope.len(), piece.split(' '));
            let hole: Type = words.next()?.chars().map(sized).collect();
            let variables = words.filter_map(|word| word.split_once(':'));
            self.scope.extend(variables.map(|(name, ty)| (format!("{name}{suffix}"), ty.chars().map(sized).collect())));
            // A hole under a binder is where the interest lies, so the others are often shallower.
            let shallower = usize::from(self.scope.len() == outer && self.random.below(2) == 0);
            let filled = self.expression(&hole, Context { depth: inner.depth.saturating_sub(shallower), ..inner });
            self.scope.truncate(outer);
            parts.push(filled?);
        }
        Some(Tree::Node(ty.into(), parts))
    }
}
