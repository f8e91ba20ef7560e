use crate::command_line::{Folder, Ran};

const PROGRAM: &[u8] = b"\
#[noinline] def slope (x: f32) = f32.log x
def slopes (xs: []f32) = map slope xs
entry logs xs = f32.sum (slopes xs)
entry total (xs: []f64) = f64.sum xs
def norm (xs: []f32) = f32.sqrt (f32.sum (map (\\x -> x * x) xs))
entry reverse_mode xs = vjp norm xs 1
entry forward_mode (x: f32) = jvp f32.sqrt x 1
entry gathered (xs: []f32) (is: []i64) = vjp (\\xs -> f32.sum (map (\\i -> xs[i] * 3e38) is)) xs 1
entry guarded (xs: []f32) = f32.maximum (map (\\x -> if x > 0 then f32.log x else -f32.inf) xs) + 1
entry discarded (x: f32) = vjp (\\x -> f32.max 1 (f32.sqrt x)) x 1
entry losses (xs: []f32) = vjp (\\xs -> f32.sum (map (\\x -> f32.tanh x * 2) xs)) xs 1
";

fn on_every_back_end(arguments: &str, check: impl Fn(Ran)) {
    let folder = Folder::with(&[("p.fut", PROGRAM)]);
    for backend in ["interp", "cpu", "gpu"] {
        check(folder.arrc(&format!(
            "run p.fut --debug-nans --backend {backend} -e {arguments}"
        )));
    }
}

#[test]
fn it_stops_with_the_line_the_operands_and_the_calls() {
    on_every_back_end("logs [1,-2.5,3]", |ran| {
        for words in ["`log -2.5` gives", "p.fut:1:", "p.fut:2:", "p.fut:3:"] {
            ran.ends(3, words);
        }
    });
    on_every_back_end("logs [1,0]", |ran| ran.ends(3, "`log 0.0` gives -"));
    on_every_back_end("total [1e308,1e308]", |ran| ran.ends(3, "p.fut:4:"));
}

#[test]
fn it_stops_in_a_derivative() {
    on_every_back_end("reverse_mode [0,0]", |ran| {
        ran.ends(3, "The derivative of `sqrt 0.0`, times 1.0, gives");
        ran.ends(3, "p.fut:5:");
    });
    on_every_back_end("forward_mode 0", |ran| {
        ran.ends(3, "The derivative of `sqrt 0.0`")
    });
    on_every_back_end("gathered [0] [0,0]", |ran| ran.ends(3, " + "));
}

#[test]
fn values_that_are_deliberate_or_discarded_raise_no_alarm() {
    on_every_back_end("guarded [-1,1]", |ran| ran.gives("1.0f32"));
    on_every_back_end("discarded 0", |ran| ran.gives("0.0f32"));
    on_every_back_end("losses [0,0]", |ran| ran.gives("[2.0f32, 2.0f32]"));
}
