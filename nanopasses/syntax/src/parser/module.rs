//! Declarations, modules and module types.

use super::*;

impl Parser<'_> {
    pub(super) fn declaration(&mut self) -> Parsed<Declaration> {
        let (start, faults) = (self.here(), self.faults);
        let mut attributes = self.attributes()?;
        let mut local = false;
        while self.accept("local") {
            local = true;
            attributes.extend(self.attributes()?);
        }
        let kind = if self.at_any(&["def", "entry", "let"]) {
            self.value_declaration()?
        } else if self.accept("type") {
            let binding = self.type_binding()?;
            if binding.definition.is_none() {
                return Err(self.expected("`=`"));
            }
            DeclarationKind::Type(binding)
        } else if self.accept("open") {
            DeclarationKind::Open(self.module()?)
        } else if self.at("import") {
            local = true;
            DeclarationKind::Open(self.module_atom()?)
        } else if !self.accept("module") {
            return Err(self.expected("a declaration, such as `def`, `type` or `module`"));
        } else if self.accept("type") {
            let name = self.name()?;
            self.expect("=")?;
            DeclarationKind::ModuleType(name, self.module_type()?)
        } else {
            DeclarationKind::Module(self.name()?, self.module_function("=")?)
        };
        self.mark(Shape::Declaration, start);
        Ok(Declaration {
            kind,
            local,
            attributes,
            damaged: self.faults > faults,
            span: self.since(start),
        })
    }

    fn value_declaration(&mut self) -> Parsed<DeclarationKind> {
        let entry = &*self.take().name == "entry";
        if self.at_operator_name()
            || self.peek().kind == Kind::Name && self.definable_operator(1).is_none()
        {
            return Ok(DeclarationKind::Value {
                entry,
                name: self.binder()?,
                function: self.function()?.into(),
            });
        }
        if !self.at_pattern() {
            return Err(self.expected("a name"));
        }
        let left = self.pattern_atom()?;
        if self.definable_operator(0).is_none() {
            return Err(self
                .expected("an operator")
                .hint("a top-level definition names one value")
                .into());
        }
        let name = self.operator_name()?;
        let mut function = self.function()?;
        function.parameters.insert(0, left);
        Ok(DeclarationKind::Value {
            entry,
            name,
            function: function.into(),
        })
    }

    fn type_binding(&mut self) -> Parsed<TypeBinding> {
        let marks = [("~", Lifting::Sizes), ("^", Lifting::Functions)];
        let keyword = self.tokens[self.position - 1].span;
        let lifting = marks
            .into_iter()
            .find(|(mark, _)| self.accept(mark))
            .map_or(Lifting::Unlifted, |pair| pair.1);
        self.mark(Shape::Tight, keyword);
        let (name, parameters) = (self.name()?, self.type_parameters()?);
        Ok(TypeBinding {
            name,
            lifting,
            parameters,
            definition: self.after("=", Self::ty)?,
        })
    }

    /// Parameters, an optional result type, `separator` and a body, as nested lambdas around an ascription.
    fn module_function(&mut self, separator: &str) -> Parsed<Arc<Module>> {
        let start = self.here();
        let kind = if self.accept("(") {
            let name = self.name()?;
            self.expect(":")?;
            let signature = self.module_type()?;
            self.mark(Shape::Item, name.span);
            self.close(")", start);
            self.mark(Shape::Brackets, start);
            ModuleKind::Lambda(
                name,
                signature,
                self.nested(|parser| parser.module_function(separator))?,
            )
        } else {
            let signature = self.after(
                ":",
                if separator == "=" {
                    Self::module_type
                } else {
                    Self::refined
                },
            )?;
            self.expect(separator)?;
            let body = self.module()?;
            let Some(signature) = signature else {
                return Ok(body);
            };
            ModuleKind::Ascription(body, signature)
        };
        Ok(Module {
            kind,
            span: self.since(start),
        }
        .into())
    }

    fn module(&mut self) -> Parsed<Arc<Module>> {
        self.nested(|parser| {
            if parser.accept("\\") {
                return parser.module_function("->");
            }
            let start = parser.here();
            let mut module = parser.module_atom()?;
            loop {
                let kind = if parser.peek().kind == Kind::Name || parser.at_any(&["(", "{"]) {
                    ModuleKind::Apply(module, parser.module_atom()?)
                } else if parser.accept(":") {
                    ModuleKind::Ascription(module, parser.module_type()?)
                } else {
                    return Ok(module);
                };
                parser.mark(Shape::Phrase, start);
                module = Module {
                    kind,
                    span: parser.since(start),
                }
                .into();
                parser.deepen()?;
            }
        })
    }

    fn module_atom(&mut self) -> Parsed<Arc<Module>> {
        let start = self.here();
        let kind = if self.accept("(") {
            let inner = self.marked(Shape::Phrase, Self::module)?;
            self.close(")", start);
            self.mark(Shape::Brackets, start);
            return Ok(inner);
        } else if self.accept("{") {
            let declarations = self.declarations(|parser| parser.at("}"));
            self.close("}", start);
            self.mark(Shape::Block, start);
            ModuleKind::Structure(declarations)
        } else if self.accept("import") {
            let Kind::Text(path) = self.peek().kind.clone() else {
                return Err(self.expected("a path in quotes"));
            };
            let span = self.take().span;
            self.imports.push((path.clone(), span));
            ModuleKind::Import(path)
        } else if self.peek().kind == Kind::Name {
            ModuleKind::Name(self.path()?)
        } else {
            return Err(self.expected("a module"));
        };
        Ok(Module {
            kind,
            span: self.since(start),
        }
        .into())
    }

    fn inside_braces(&self) -> bool {
        !self.at("}") && self.peek().kind != Kind::End
    }

    pub(super) fn module_type(&mut self) -> Parsed<Arc<ModuleType>> {
        self.nested(|parser| {
            let start = parser.here();
            let (name, parameter) = if parser.at("(") && parser.ahead(2).is(":") {
                parser.position += 1;
                let name = parser.name()?;
                parser.position += 1;
                let parameter = parser.module_type()?;
                parser.mark(Shape::Item, name.span);
                parser.close(")", start);
                parser.mark(Shape::Brackets, start);
                parser.expect("->")?;
                (Some(name), parameter)
            } else {
                let refined = parser.refined()?;
                if !parser.accept("->") {
                    return Ok(refined);
                }
                (None, refined)
            };
            let kind = ModuleTypeKind::Function(name, parameter, parser.module_type()?);
            Ok(ModuleType {
                kind,
                span: parser.since(start),
            }
            .into())
        })
    }

    /// A module type with no arrow outside parentheses.
    fn refined(&mut self) -> Parsed<Arc<ModuleType>> {
        let start = self.here();
        let mut signature = self.module_type_atom()?;
        while self.accept("with") {
            self.deepen()?;
            let (path, parameters) = (self.path()?, self.type_parameters()?);
            self.expect("=")?;
            let kind = ModuleTypeKind::With(signature, path, parameters, self.type_term()?);
            signature = ModuleType {
                kind,
                span: self.since(start),
            }
            .into();
        }
        Ok(signature)
    }

    fn module_type_atom(&mut self) -> Parsed<Arc<ModuleType>> {
        let start = self.here();
        let kind = if self.accept("(") {
            let inner = self.marked(Shape::Phrase, Self::module_type)?;
            self.close(")", start);
            self.mark(Shape::Brackets, start);
            return Ok(inner);
        } else if self.accept("{") {
            let specifications = self.repeat(Self::inside_braces, |parser| {
                parser.marked(Shape::Declaration, Self::specification)
            })?;
            self.close("}", start);
            self.mark(Shape::Block, start);
            ModuleTypeKind::Signature(specifications)
        } else if self.peek().kind == Kind::Name {
            ModuleTypeKind::Name(self.path()?)
        } else {
            return Err(self.expected("a module type"));
        };
        Ok(ModuleType {
            kind,
            span: self.since(start),
        }
        .into())
    }

    fn specification(&mut self) -> Parsed<Specification> {
        self.attributes()?;
        if self.accept("val") {
            let name = match self.definable_operator(0) {
                // The intrinsic `!` has a specification, although no program may define it.
                Some(1) => self.take(),
                Some(_) => self.operator_name()?,
                None => self.binder()?,
            };
            let parameters = self.type_parameters()?;
            self.expect(":")?;
            Ok(Specification::Value(name, parameters, self.ty()?))
        } else if self.accept("type") {
            Ok(Specification::Type(self.type_binding()?))
        } else if self.accept("module") {
            let name = self.name()?;
            self.expect(":")?;
            Ok(Specification::Module(name, self.module_type()?))
        } else if self.accept("include") {
            Ok(Specification::Include(self.module_type()?))
        } else {
            Err(self.expected("`val`, `type`, `module`, `include` or `}`"))
        }
    }
}
