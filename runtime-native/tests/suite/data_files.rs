//! Data files as other programs write them.

use crate::command_line::{Folder, Ran};

const PROGRAM: &[u8] = b"entry matrix (xs: [][]f32) = xs
entry columns (x: []i32) (y: []f32) = (x, y)
entry colours (xs: [][]u32) = xs
entry channels (xs: [][][]u8) = xs";
const MATRIX: &str = "[[1.0f32, 2.5f32, 3.0f32], [-4.0f32, 5.0f32, 6.0f32]]";

fn read(entry: &str, name: &str, bytes: &[u8]) -> Ran {
    Folder::with(&[("p.fut", PROGRAM), (name, bytes)]).arrc(&format!("run p.fut --backend interp -e {entry} {name}"))
}

fn npy(header: &str, values: &[f64]) -> Vec<u8> {
    let data = values.iter().flat_map(|value| value.to_be_bytes());
    b"\x93NUMPY\x01\0\x76\0".iter().copied().chain(format!("{header:117}\n").bytes()).chain(data).collect()
}

#[test]
fn npy_is_read_in_either_order_and_never_rounded_in_silence() {
    let header = "{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }";
    read("matrix", "a.npy", &npy(header, &[1.0, -4.0, 2.5, 5.0, 3.0, 6.0])).gives(MATRIX);
    read("matrix", "a.npy", &npy(header, &[0.1; 6])).ends(2, "--lossy");
    read("matrix", "a.npy", &npy(header, &[1.0; 5])).ends(2, "40 bytes follow");
    read("matrix", "a.npy", &npy(&header.replace("2, 3", "99999999999, 99999999999"), &[])).ends(2, "too large");
    read("matrix", "a.npy", b"\x93NUM").ends(2, "not a whole .npy");
}

#[test]
fn csv_gives_the_same_array_however_it_was_saved() {
    for text in [
        "1,2.5,3\n-4,5,6",
        "\u{feff}a,b,c\r\n\"1\",\"2.5\",\"3\"\r\n\r\n-4, 5, 6,\r\n",
        "Readings, by day\n\na;b;c\n1;2,5;3\n-4;5;6\n;;\n",
        "1\t2.5\t+3\r−4\t5\t6\r",
    ] {
        read("matrix", "a.CSV", text.as_bytes()).gives(MATRIX);
    }
    read("columns", "a.csv", b"y,x\n0.5,1\n1.5,2.0\n").gives("[1i32, 2i32]\n[0.5f32, 1.5f32]");
}

#[test]
fn doubtful_csv_is_refused_by_line() {
    for (text, words) in [
        ("1;2\n\n1,234;3", "on line 3, the comma in `1,234`"),
        ("1,2\n3", "on line 2, in column 2, a value is missing"),
        ("1,x\n3,4", "on line 1, in column 2, `x`"),
        (",a\n0,1", "row index"),
    ] {
        read("matrix", "a.csv", text.as_bytes()).ends(2, words);
    }
    read("columns", "a.csv", b"x,y\n1.5,1\n2,2\n").ends(2, "on line 2, in column 1, 1.5f64 would become 1i32");
}

#[test]
fn results_come_back_from_every_format() {
    let folder = Folder::with(&[("p.fut", PROGRAM), ("a.in", MATRIX.as_bytes())]);
    let run = |rest: &str| folder.arrc(&format!("run p.fut --backend interp -e {rest}"));
    for file in ["o.npy", "o.npz", "o.csv", "o.tsv.gz", "o.out"] {
        run(&format!("matrix a.in -o {file}")).gives("");
        run(&format!("matrix {file}")).gives(MATRIX);
    }
    run("columns [1] [2] -o two.npz").gives("");
    run("columns two.npz").gives("[1i32]\n[2.0f32]");
    run("colours [[0x010203,0xff0000]] -o o.png").gives("");
    run("channels o.png").gives("[[[1u8, 2u8, 3u8], [255u8, 0u8, 0u8]]]");
    run("matrix o.png").ends(2, "lose its colour");
    run("matrix a.in -o o.png").ends(2, "2.5f32 is outside");
    run("colours o.png").gives("[[66051u32, 16711680u32]]");
}
