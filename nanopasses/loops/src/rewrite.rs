//! What the passes over Loops share: each writes a function again through the builder, which folds and
//! shares arithmetic, and lists only the statements that it changes.

use arrc_plan::loops::*;

/// Defines a pass that does one thing to every function of a plan.
macro_rules! function_pass {
    ($name:ident $text:literal = $rewrite:expr) => {
        pub struct $name;

        impl arrc_ir::Pass for $name {
            type From = arrc_plan::Plan;
            type To = arrc_plan::Plan;
            const NAME: &'static str = $text;

            fn run(&self, mut plan: Self::From) -> Result<Self::To, arrc_ir::PassError> {
                plan.functions = plan.functions.into_iter().map($rewrite).collect();
                Ok(plan)
            }
        }
    };
}
pub(crate) use function_pass;

pub trait Rule: Sized {
    /// Writes something in place of a statement and gives its results, or gives `None` to have it copied.
    fn replace(rewriter: &mut Rewriter<Self>, statement: &Statement) -> Option<Vec<Operand>>;

    /// Is told of each block that is copied, before it starts and after it ends.
    fn at_edge(_rewriter: &mut Rewriter<Self>, _block: &Block) {}
}

pub struct Rewriter<'a, R> {
    pub old: &'a Function,
    pub code: Builder,
    pub rule: R,
    /// What each old variable has become.
    pub new: Vec<Operand>,
}

impl<R> Structure for Rewriter<'_, R> {
    fn code(&mut self) -> &mut Builder {
        &mut self.code
    }
}

pub fn rewrite<R: Rule>(old: &Function, rule: R) -> Function {
    let mut rewriter = Rewriter {
        old,
        code: Builder::default(),
        rule,
        new: vec![false.into(); old.types.len()],
    };
    let parameters = rewriter
        .code
        .fresh_all(&rewriter.old_types(&old.body.parameters));
    let results = rewriter.inline(&old.body, &operands(&parameters));
    rewriter
        .code
        .finish(old.name.clone(), old.constant, parameters, results)
}

impl<R: Rule> Rewriter<'_, R> {
    pub fn get(&self, operand: impl Into<Operand>) -> Operand {
        let operand = operand.into();
        operand
            .variable()
            .map_or(operand, |variable| self.new[variable.index()])
    }

    pub fn all(&self, operands: &[Operand]) -> Vec<Operand> {
        operands.iter().map(|operand| self.get(*operand)).collect()
    }

    pub fn old_types(&self, variables: &[Variable]) -> Vec<Type> {
        variables
            .iter()
            .map(|variable| self.old.types[variable.index()])
            .collect()
    }

    fn bind(&mut self, variables: &[Variable], values: &[Operand]) {
        variables
            .iter()
            .zip(values)
            .for_each(|(variable, value)| self.new[variable.index()] = *value);
    }

    /// Writes a block's statements where the builder is, and gives its results.
    pub fn inline(&mut self, block: &Block, arguments: &[Operand]) -> Vec<Operand> {
        self.bind(&block.parameters, arguments);
        for statement in &block.statements {
            let outer = self.code.site;
            if let Expression::For { site, .. } = statement.expression {
                self.code.site = site;
            }
            let results = R::replace(self, statement).unwrap_or_else(|| self.copy(statement));
            self.code.site = outer;
            self.bind(&statement.results, &results);
        }
        self.all(&block.results)
    }

    fn block(&mut self, frame: Frame, block: &Block) -> Block {
        R::at_edge(self, block);
        let copy = self.nested(
            frame,
            &self.old_types(&block.parameters),
            |this, parameters| this.inline(block, parameters),
        );
        R::at_edge(self, block);
        copy
    }

    pub fn copy(
        &mut self,
        Statement {
            results,
            expression,
        }: &Statement,
    ) -> Vec<Operand> {
        let mut copy = match expression {
            Expression::Apply(operator, operands) => {
                return vec![self.code.apply(*operator, &self.all(operands))];
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => match self.get(*condition).integer() {
                Some(known) => return self.inline(if known == 0 { otherwise } else { then }, &[]),
                None => {
                    let [then, otherwise] =
                        [then, otherwise].map(|arm| self.block(Frame::Branch, arm));
                    Expression::If {
                        condition: *condition,
                        then,
                        otherwise,
                    }
                }
            },
            Expression::Check { condition, .. } if self.get(*condition) == true.into() => {
                return Vec::new();
            }
            Expression::For {
                start,
                end,
                initial,
                body,
                combine,
                site,
            } => Expression::For {
                site: *site,
                start: *start,
                end: *end,
                initial: initial.clone(),
                body: self.block(Frame::Repeated, body),
                combine: combine
                    .as_ref()
                    .map(|combine| self.block(Frame::Branch, combine)),
            },
            Expression::While { initial, body } => Expression::While {
                initial: initial.clone(),
                body: self.block(Frame::Repeated, body),
            },
            Expression::Sweep {
                start,
                end,
                lanes,
                initial,
                body,
                site,
            } => Expression::Sweep {
                start: *start,
                end: *end,
                lanes: *lanes,
                initial: initial.clone(),
                body: self.block(Frame::Repeated, body),
                site: *site,
            },
            Expression::Parallel { tasks, body, site } => Expression::Parallel {
                tasks: *tasks,
                site: *site,
                body: self.block(Frame::Branch, body),
            },
            simple => simple.clone(),
        };
        copy.replace_operands(&mut |operand| self.get(operand));
        let types = self.old_types(results);
        if copy.is_pure() {
            vec![self.code.pure(types[0], copy).into()]
        } else {
            operands(&self.code.push(&types, copy))
        }
    }
}

/// The buffers that a function allocates and then only loads from and stores to. Nothing else can refer to them.
pub fn private_buffers(function: &Function) -> rustc_hash::FxHashSet<Variable> {
    let (mut allocated, mut shared) = (
        rustc_hash::FxHashSet::default(),
        function.body.results.clone(),
    );
    function
        .body
        .for_each_statement(&mut |statement| match &statement.expression {
            Expression::Routine {
                routine: Routine::Allocate(_),
                ..
            } => allocated.extend(&statement.results),
            Expression::Load { .. } | Expression::Store { .. } | Expression::Apply(..) => {}
            other => {
                other.for_each_operand(&mut |operand| shared.push(operand));
                shared.extend(other.blocks().flat_map(|block| &block.results));
            }
        });
    for variable in shared.into_iter().filter_map(Operand::variable) {
        allocated.remove(&variable);
    }
    allocated
}
