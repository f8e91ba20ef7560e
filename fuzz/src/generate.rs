//! Generates well-typed programs, by filling the typed holes of the forms in `forms.txt`.

use crate::forms::{FORMS, Form, Mark};
use crate::program::{Generated, Tree, Type};
use crate::random::Random;

const SIZES: [char; 3] = ['n', 'm', '3'];
const ELEMENTS: [&str; 16] = [
    "i32", "i32", "i32", "i64", "i8", "u8", "i16", "u16", "u64", "f32", "f32", "f32", "f64", "f64",
    "f64", "f64",
];
const LONGEST_CHAIN: usize = 40;

#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    /// How many derivatives are being taken.
    order: usize,
    in_helper: bool,
}

struct Generator {
    random: Random,
    forms: Vec<&'static Form>,
    /// The local variables, innermost last.
    scope: Vec<(String, Type)>,
    nodes: usize,
}

pub fn program(seed: u64) -> Generated {
    let mut random = Random(seed);
    let element = ELEMENTS[random.below(ELEMENTS.len())];
    let (is_float, is_differentiated) = (
        element.starts_with('f'),
        random.below(if element.starts_with('f') { 2 } else { 4 }) == 0,
    );
    let (may_fail, has_custom_rules) = (random.below(3) == 0, random.below(3) == 0);
    // A program that draws on only a few forms has them meet each other more often.
    let one_in = [1, 3, 6][random.below(3)];
    let suits = |form: &&Form| {
        !form.has(if is_float {
            Mark::Integers
        } else {
            Mark::Floats
        }) && (may_fail || !form.has(Mark::MayFail))
            && (has_custom_rules || !form.has(Mark::CustomRule))
    };
    let forms = FORMS
        .iter()
        .filter(suits)
        .filter(|_| random.below(one_in) == 0)
        .collect();
    let result = if is_differentiated {
        "S"
    } else {
        ["S", "Vn", "Vn", "Vn", "Mnm", "Mmn", "Mnn", "R"][random.below(8)]
    };
    let (inline, depth) = (random.below(2) == 0, 1 + random.below(4));
    // A helper may be called under a derivative.
    let helper = Context {
        depth: 2,
        order: 1,
        in_helper: true,
    };
    let main = Context {
        depth,
        order: is_differentiated.into(),
        in_helper: false,
    };
    let mut generator = Generator {
        random,
        forms,
        scope: vec![],
        nodes: 0,
    };
    let body = |(ty, context)| {
        generator
            .expression(ty, context)
            .expect("only a position may have no expression")
    };
    Generated {
        element,
        inline,
        is_differentiated,
        bodies: [("S", helper), ("Vn", helper), (result, main)].map(body),
    }
}

/// Arguments for `main`, as text.
pub fn arguments(seed: u64, n: usize, m: usize, generated: &Generated) -> String {
    let (mut random, element) = (Random(seed ^ (n * 64 + m) as u64), generated.element);
    // Sums and products of these floats are exact, and many of them tie.
    let numbers: &[f32] = match &element[..1] {
        "f" => &[0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 4.0, 0.25, 1.5, -1.0],
        "u" => &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
        _ => &[-4.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 4.0],
    };
    let mut number = || numbers[random.below(numbers.len())].to_string();
    let mut row = |count: usize| {
        format!(
            "[{}]",
            (0..count).map(|_| number()).collect::<Vec<_>>().join(", ")
        )
    };
    let mut vector = |count: usize| {
        if count == 0 {
            format!("empty([0]{element})")
        } else {
            row(count)
        }
    };
    let (scalar, xs, ys) = (vector(1).replace(['[', ']'], ""), vector(n), vector(m));
    let rows = format!(
        "[{}]",
        (0..n).map(|_| vector(m)).collect::<Vec<_>>().join(", ")
    );
    format!(
        "{scalar} {xs} {ys} {}",
        if n * m == 0 {
            format!("empty([{n}][{m}]{element})")
        } else {
            rows
        }
    )
}

impl Generator {
    /// Gives nothing only for a position, when none is in scope.
    fn expression(&mut self, ty: &str, context: Context) -> Option<Tree> {
        if context.depth > 0 && (context.depth > 2 || self.random.below(5) > 0) {
            let allowed = |form: &&Form| {
                (context.order == 0 || !form.has(Mark::NotDifferentiated))
                    && (context.order < 2 && !context.in_helper || !form.has(Mark::Differentiates))
                    && (!context.in_helper || !form.has(Mark::CallsHelper))
                    && (self.scope.is_empty() && !context.in_helper || !form.has(Mark::Outermost))
            };
            let fitting: Vec<&Form> = self
                .forms
                .iter()
                .copied()
                .filter(|form| form.ty[..1] == ty[..1])
                .filter(allowed)
                .collect();
            for _ in 0..4 {
                let Some(&form) = self.random.pick(&fitting) else {
                    break;
                };
                if let Some(tree) = self.fill(form, ty, context) {
                    return Some(tree);
                }
            }
        }
        // Recent variables are the likeliest, so that a function depends on its parameters.
        let fits = |variable: &&(String, Type)| {
            variable.1 == ty || ty == "I" && variable.1.starts_with('P')
        };
        let variable = self
            .scope
            .iter()
            .rev()
            .filter(fits)
            .find(|_| self.random.below(4) > 0 || ty.starts_with('P'));
        let constant = (ty == "S" && self.random.below(4) == 0)
            .then(|| format!("T.i32 {}", self.random.below(4)));
        let leaf = variable
            .map(|variable| variable.0.clone())
            .or(constant)
            .or_else(|| self.read_local(ty));
        leaf.map(|text| Tree::Node(ty.into(), vec![Tree::Text(text)]))
            .or_else(|| Tree::simplest(ty))
    }

    /// An element that depends on the innermost local array.
    fn read_local(&mut self, ty: &str) -> Option<String> {
        let (name, array) = self
            .scope
            .iter()
            .rev()
            .find(|variable| ty == "S" && variable.1.starts_with(['V', 'M']))?;
        let position = |size: char| {
            self.scope
                .iter()
                .rev()
                .find(|variable| variable.1 == format!("P{size}"))
                .map(|variable| variable.0.clone())
        };
        Some(
            match array
                .chars()
                .skip(1)
                .map(position)
                .collect::<Option<Vec<_>>>()
            {
                Some(positions) => format!("{name}[{}]", positions.join(", ")),
                None if array.len() == 2 => format!("T.sum {name}"),
                None => format!("T.sum (flatten {name})"),
            },
        )
    }

    /// Writes out the part of a form that repeats, if it has one.
    fn with_chain(&mut self, text: &str) -> String {
        let [before, link, after] = text.split(['«', '»']).collect::<Vec<_>>()[..] else {
            return text.into();
        };
        let links = (0..2 + self.random.below(LONGEST_CHAIN - 1))
            .map(|count| link.replace('#', &count.to_string()));
        [before.into()]
            .into_iter()
            .chain(links)
            .chain([after.into()])
            .collect()
    }

    fn fill(&mut self, form: &Form, ty: &str, context: Context) -> Option<Tree> {
        let text = self.with_chain(form.text);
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
        sizes
            .iter_mut()
            .zip(ty.chars().skip(1))
            .for_each(|(size, wanted)| *size = wanted);
        let sized = |letter: char| {
            sizes
                .get((letter as usize).wrapping_sub('a' as usize))
                .copied()
                .unwrap_or(letter)
        };
        self.nodes += 1;
        let suffix = self.nodes;
        let inner = Context {
            depth: context.depth - 1,
            order: context.order + usize::from(form.has(Mark::Differentiates)),
            ..context
        };
        let mut parts = vec![];
        for (position, piece) in text.split(['‹', '›']).enumerate() {
            if position % 2 == 0 {
                let (mut written, mut letters) = (String::new(), piece.chars());
                while let Some(letter) = letters.next() {
                    match letter {
                        '$' => written += &format!("{}_{suffix}", letters.next()?),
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
            self.scope.extend(
                variables.map(|(name, ty)| {
                    (format!("{name}_{suffix}"), ty.chars().map(sized).collect())
                }),
            );
            // A hole under a binder is where the interest lies, so the others are often shallower.
            let shallower = usize::from(self.scope.len() == outer && self.random.below(2) == 0);
            let filled = self.expression(
                &hole,
                Context {
                    depth: inner.depth.saturating_sub(shallower),
                    ..inner
                },
            );
            self.scope.truncate(outer);
            parts.push(filled?);
        }
        Some(Tree::Node(ty.into(), parts))
    }
}
