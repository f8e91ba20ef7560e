//! Compiles kernels with FXC and DXC, which `direct3d.c` calls under Wine.

use crate::driver::{Compiled, Outcome};
use naga::back::hlsl;
use naga::{Module, valid::ModuleInfo};
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

pub struct Direct3d {
    /// `fxc` or `dxc`.
    compiler: &'static str,
    model: hlsl::ShaderModel,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Direct3d {
    /// Starts the program that `ARRC_DIRECT3D` names. It ends with its input.
    pub fn open(compiler: &'static str, model: hlsl::ShaderModel) -> Outcome<Self> {
        let mut wine = Command::new("wine");
        wine.arg(std::env::var("ARRC_DIRECT3D")?);
        let child = wine.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, answers) = child.stdin.zip(child.stdout).ok_or("Wine has no pipes")?;
        let mut opened = Self {
            compiler,
            model,
            requests,
            answers: BufReader::new(answers),
        };
        // So that the first kernel's time does not count loading the compiler.
        opened.ask("[numthreads(1, 1, 1)] void main() {}")?;
        Ok(opened)
    }

    pub fn compile(&mut self, module: &Module, info: &ModuleInfo) -> Outcome<Compiled> {
        let options = hlsl::Options {
            shader_model: self.model,
            zero_initialize_workgroup_memory: false,
            force_loop_bounding: self.model >= hlsl::ShaderModel::V6_0,
            ..Default::default()
        };
        let mut source = String::new();
        hlsl::Writer::new(&mut source, &options, &Default::default()).write(module, info, None)?;
        let (bytes, milliseconds) = self.ask(&source)?;
        Ok(Compiled {
            statistics: [("Code size".into(), bytes)].into(),
            assembly: source,
            seconds: milliseconds as f64 / 1e3,
        })
    }

    fn ask(&mut self, source: &str) -> Outcome<(u64, u64)> {
        write!(
            self.requests,
            "{} {}\n{source}",
            self.compiler,
            source.len()
        )?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        let numbers = |(bytes, time): (&str, &str)| bytes.parse().ok().zip(time.parse().ok());
        let answer = answer.trim();
        Ok(answer.split_once(' ').and_then(numbers).ok_or(answer)?)
    }
}
