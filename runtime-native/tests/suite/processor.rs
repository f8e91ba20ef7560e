//! What machine code promises beyond its results.

use arrc::values::format::read_arguments;
use arrc::{Backend, Error, Options, Program, Source, Status};

fn compile(text: &str, backend: &Backend, threads: usize) -> Program {
    let mut options = Options::default();
    (options.threads, options.strict) = (threads.try_into().ok(), true);
    Program::compile(&Source::from_text("test.fut", text), backend, &options).unwrap()
}

fn run(program: &mut Program, input: &str) -> Result<String, Error> {
    let arguments = read_arguments(program.signature("main").unwrap(), input.as_bytes()).unwrap();
    Ok(program
        .run("main", arguments)?
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" "))
}

#[test]
fn a_result_is_the_same_on_any_number_of_threads() {
    let text = "def main n =
      let xs = tabulate n (\\i -> f32.sin (f32.i64 i))
      in (f32.sum xs, (last <-< opaque) (scan (+) 0 xs), hist (+) 0 3 (map (% 3) (iota n)) xs)";
    let [one, two, seven] = [1, 2, 7]
        .map(|threads| run(&mut compile(text, &Backend::Cpu, threads), "1000003").unwrap());
    assert_eq!([&one, &one], [&two, &seven]);
}

#[test]
fn the_first_failure_is_reported_as_the_interpreter_would() {
    let text =
        "def main n m =\n  let xs = opaque (iota m)\n  in i64.sum (tabulate n (\\i -> xs[i + 1]))";
    for input in ["1000000 700001", "50 37", "9 1"] {
        let [expected, found] = [Backend::Interpreter, Backend::Cpu]
            .map(|backend| run(&mut compile(text, &backend, 4), input).unwrap_err());
        assert_eq!(
            (found.status(), found.to_string()),
            (Status::Failed, expected.to_string())
        );
        assert!(found.to_string().contains("test.fut:3"), "{found}");
    }
}

#[test]
fn deep_recursion_runs_and_endless_recursion_is_an_error() {
    let text =
        "def count (n: i64) : i64 = if n == 0 then 0 else 1 + count (n - 1)\ndef main n = count n";
    for backend in [Backend::Interpreter, Backend::Cpu] {
        let mut program = compile(text, &backend, 2);
        let error = run(&mut program, "-1").unwrap_err();
        assert!(
            error.status() == Status::Unsupported && error.to_string().contains("too deep"),
            "{error}"
        );
        assert_eq!(run(&mut program, "1000000").unwrap(), "1000000i64");
    }
}

#[test]
fn a_cancelled_call_stops_and_the_next_one_runs() {
    let endless = [
        "loop x = n while x != 0 do x | 1",
        "i64.sum (tabulate 100000 (\\i -> loop x = n + i * n while x != 0 do x | 1))",
        "i64.sum (tabulate (n << 60) (\\i -> i % 7))",
        "loop x = 0 for i < n << 60 do x * 3 + i",
    ];
    for (body, backend) in endless
        .into_iter()
        .flat_map(|body| [(body, Backend::Interpreter), (body, Backend::Cpu)])
    {
        let mut program = compile(
            &format!("def main (n: i64) = let n = #[trace] n in {body}"),
            &backend,
            2,
        );
        let (cancellation, (sender, started)) =
            (program.cancellation(), std::sync::mpsc::channel());
        program.on_trace(move |_, _| sender.send(()).unwrap_or(()));
        let canceller = std::thread::spawn(move || {
            started.recv().unwrap();
            // Either way the call ends, but it should be in its loop by now.
            std::thread::sleep(std::time::Duration::from_millis(20));
            cancellation.cancel();
        });
        assert!(
            run(&mut program, "1")
                .unwrap_err()
                .to_string()
                .contains("cancelled"),
            "{body}"
        );
        canceller.join().unwrap();
        assert_eq!(run(&mut program, "0").unwrap(), "0i64");
    }
}

#[test]
fn unsafe_code_stays_within_its_buffers() {
    let text = "def main (xs: *[]i32) (i: i64) = #[unsafe] let xs[i] = xs[i * 3] in xs";
    for backend in [Backend::Interpreter, Backend::Cpu] {
        let mut program = compile(text, &backend, 2);
        for index in ["1000000000000", "-5"] {
            assert_eq!(
                run(&mut program, &format!("[1, 2] {index}"))
                    .unwrap_err()
                    .status(),
                Status::Failed
            );
        }
    }
}
