//! Data files as other programs write them.

use crate::command_line::{Folder, Ran};
use std::io::Write;

const PROGRAM: &[u8] = b"entry matrix (xs: [][]f32) = xs
entry columns (x: []i32) (y: []f32) = (x, y)
entry colours (xs: [][]u32) = xs
entry channels (xs: [][][]u8) = xs
entry cased (a: []i32) (A: []i32) = (a, A)
entry scaled (x: []i32) (y: []f32) (k: i32) = (map (* k) x, y)
entry grey (xs: [][]u8) = xs
entry mask (xs: [][]bool) = xs
entry corners (xs: [][]i32) = (length xs, xs[0, 0], last (last xs))
entry ends (xs: []i32) = (length xs, xs[0], last xs)
entry net (model: {layers: []{w: []f32}, model: []f32}) = model
entry beside (x: []i32) (p: ([]f32, []f32)) = (x, p)
entry rows (xs: [][]f32) (y: []f32) = (xs, y)
entry last_pair (xs: [](i32, bool)) = (length xs, (last xs).0)";
const COLUMNS: &str = "[1i32, 2i32]\n[0.5f32, 1.5f32]";
const MATRIX: &str = "[[1.0f32, 2.5f32, 3.0f32], [-4.0f32, 5.0f32, 6.0f32]]";

fn read(entry: &str, name: &str, bytes: &[u8]) -> Ran {
    read_with(entry, name, bytes, "")
}

fn read_with(entry: &str, name: &str, bytes: &[u8], more: &str) -> Ran {
    let line = format!("run p.fut --backend interp -e {entry} {name} {more}");
    Folder::with(&[("p.fut", PROGRAM), (name, bytes)]).arrc(line.trim_end())
}

fn npz(members: &[(&str, &[f64])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, values) in members {
        archive
            .start_file(
                format!("{name}.npy"),
                zip::write::SimpleFileOptions::default(),
            )
            .unwrap();
        let header = format!(
            "{{'descr': '>f8', 'fortran_order': False, 'shape': ({},), }}",
            values.len()
        );
        archive.write_all(&npy(&header, values)).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Vectors of bf16, which is enough for the numbers here.
fn safetensors(members: &[(&str, &[f64])]) -> Vec<u8> {
    let (mut header, mut data) = (serde_json::json!({"__metadata__": {}}), Vec::new());
    for (name, values) in members {
        let offsets = [data.len(), data.len() + 2 * values.len()];
        header[name] =
            serde_json::json!({"dtype": "BF16", "shape": [values.len()], "data_offsets": offsets});
        for value in *values {
            data.extend(&(*value as f32).to_le_bytes()[2..]);
        }
    }
    let header = header.to_string();
    [
        &(header.len() as u64).to_le_bytes(),
        header.as_bytes(),
        &data,
    ]
    .concat()
}

/// A grey image, from the rows that the file stores.
fn png([height, width]: [u32; 2], bits: u8, is_interlaced: bool, rows: &[&[u8]]) -> Vec<u8> {
    let mut data = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    rows.iter()
        .for_each(|row| data.write_all(&[&[0], *row].concat()).unwrap());
    let header = [
        &width.to_be_bytes()[..],
        &height.to_be_bytes(),
        &[bits, 0, 0, 0, is_interlaced.into()],
    ]
    .concat();
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, body) in [
        (b"IHDR", header),
        (b"IDAT", data.finish().unwrap()),
        (b"IEND", Vec::new()),
    ] {
        let (chunk, mut sum) = ([&kind[..], &body].concat(), flate2::Crc::new());
        sum.update(&chunk);
        file.extend(
            [
                &(body.len() as u32).to_be_bytes()[..],
                &chunk,
                &sum.sum().to_be_bytes(),
            ]
            .concat(),
        );
    }
    file
}

fn npy(header: &str, values: &[f64]) -> Vec<u8> {
    let data = values.iter().flat_map(|value| value.to_be_bytes());
    b"\x93NUMPY\x01\0\x76\0"
        .iter()
        .copied()
        .chain(format!("{header:117}\n").bytes())
        .chain(data)
        .collect()
}

#[test]
fn npy_is_read_in_either_order_and_never_rounded_in_silence() {
    let header = "{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }";
    read(
        "matrix",
        "a.npy",
        &npy(header, &[1.0, -4.0, 2.5, 5.0, 3.0, 6.0]),
    )
    .gives(MATRIX);
    read("matrix", "a.npy", &npy(header, &[0.1; 6])).ends(2, "--lossy");
    read("matrix", "a.npy", &npy(header, &[1.0; 5])).ends(2, "40 bytes follow");
    read(
        "matrix",
        "a.npy",
        &npy(&header.replace("2, 3", "99999999999, 99999999999"), &[]),
    )
    .ends(2, "too large");
    read_with(
        "grey",
        "a.npy",
        &npy(header, &[1.0, -4.0, 2.5, 300.0, 3.0, 6.0]),
        "--lossy",
    )
    .gives("[[1u8, 2u8, 3u8], [0u8, 255u8, 6u8]]");
    read("matrix", "a.npy", b"\x93NUM").ends(2, "not a whole .npy");
}

#[test]
fn csv_gives_the_same_array_however_it_was_saved() {
    for text in [
        "1,2.5,3\n-4,5,6",
        "\u{feff}a,b,c\r\n\"1\",\"2.5\",\"3\"\r\n\r\n-4, 5, 6,\r\n",
        "Readings, by day\n\na;b;c\n1;2,5;3\n-4;5;6\n\n",
        "# made by savetxt\n1.0e+00 2.5e+00 3.0e+00\n -4.0e+00  5.0e+00 6.0e+00 \n",
        "1,,2.5,3\n-4,,5,6",
        "name,a,day,b,note,c\n\"Lee, J.\",1,2024-01-31,2.5,,3\nKim,-4,2024-02-01,5,,6",
        ",a,b,c\n0,1,2.5,3\n1,-4,5,6",
        ",0,1,2\n0,1,2.5,3\n1,-4,5,6",
        "sep=|\n1|2.5|3\n# a comment\n-4|5|6\n\x1a",
        "1\t2.5\t+3\r−4\t5\t6\r",
    ] {
        read("matrix", "a.CSV", text.as_bytes()).gives(MATRIX);
    }
    let wide: Vec<u8> = "\u{feff}1\t2.5\t3\r\n-4\t5\t6"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    read("matrix", "a.tsv", &wide).gives(MATRIX);
    read("matrix", "a.tsv", &wide[2..]).ends(2, "byte-order mark");
    read("matrix", "a.txt", b"1 2.5 3\n-4 5 6\n").gives(MATRIX);
    read("matrix", "a.txt", b"[[+1, 2.5, 3], [-4, +5f32, 6]]").gives(MATRIX);
}

#[test]
fn columns_go_to_the_parameters_that_they_name() {
    for text in [
        "y,x\n0.5,1\n1.5,2.0\n",
        "# y,x\n0.5,1\n1.5,2",
        "# y x\n0.5,1\n1.5,2",
        "#y x\n0.5 1\n1.5 2",
        "y,x\nm,1/s\n0.5,1\n1.5,2",
        "Run 12 of May,\nY (m),X [s]\n0.5,1\n1.5,2",
        "id,y,name,x,note\n7,0.5,a,1,\n9,1.5,b,2,",
        ",y,x\n5,0.5,1\n3,1.5,2",
        "first,second\n1,0.5\n2,1.5",
        "xs,ys\n1,0.5\n2,1.5",
    ] {
        read("columns", "a.csv", text.as_bytes()).gives(COLUMNS);
    }
    read_with("scaled", "a.csv", b"id,y,x\n7,0.5,1\n9,1.5,2", "1").gives(COLUMNS);
    for (text, words) in [
        ("ys,xs\n1,1", "would not give `ys` to the parameter `y`"),
        ("other,x\n1,1", "nothing in it is named `y`"),
        ("x,x,y\n1,1,1", "both `x` and `x`"),
        ("y,x\nx,y\n1,1", "lines 1 and 2 both name parameters"),
        (
            "x,y\n0,1,1\n1,1,1",
            "its header has 2 columns, and line 2 has 3",
        ),
        ("x,y\n1,\n2,", "on line 2, in column 2, a value is missing"),
        (
            "name,x,y\nLee,,\nKim,1,1",
            "on line 2, in column 2, a value is missing",
        ),
    ] {
        read("columns", "a.csv", text.as_bytes()).ends(2, words);
    }
}

#[test]
fn an_archive_goes_to_the_parameters_that_it_names() {
    let (x, y): (&[f64], &[f64]) = (&[1.0, 2.0], &[0.5, 1.5]);
    for members in [
        &[("y", y), ("x", x)][..],
        &[("arr_0", x), ("arr_1", y)],
        &[("X", y), ("y", y), ("x", x)],
    ] {
        read("columns", "a.npz", &npz(members)).gives(COLUMNS);
    }
    read("cased", "a.npz", &npz(&[("A", &[7.0]), ("a", x)])).gives("[1i32, 2i32]\n[7i32]");
    read("cased", "a.npz", &npz(&[("A", x), ("b", x)])).ends(2, "nothing in it is named `a`");
    read("columns", "a.npz", &npz(&[("ys", x), ("x", x)])).ends(2, "nothing in it is named `y`");
}

#[test]
fn dotted_names_fill_records_and_numbered_ones_arrays() {
    const NET: &str = "{layers = [{w = [1.0f32]}, {w = [2.0f32]}], model = [3.0f32]}";
    let [one, two, three]: [&[f64]; 3] = [&[1.0], &[2.0], &[3.0]];
    for (file, pack) in [
        ("a.npz", npz as fn(&[(&str, &[f64])]) -> _),
        ("a.safetensors", safetensors),
    ] {
        let read = |entry, members: &[(&str, &[f64])]| read(entry, file, &pack(members));
        read(
            "net",
            &[
                ("layers.1.w", two),
                ("layers.0.w", one),
                ("model", three),
                ("other", one),
            ],
        )
        .gives(NET);
        read(
            "net",
            &[
                ("model.layers.1.w", two),
                ("model.layers.0.w", one),
                ("model.model", three),
            ],
        )
        .gives(NET);
        read("beside", &[("p.1", three), ("x", one), ("p.0", two)])
            .gives("[1i32]\n([2.0f32], [3.0f32])");
        read("rows", &[("y", three), ("xs.1", two), ("xs.0", one)])
            .gives("[[1.0f32], [2.0f32]]\n[3.0f32]");
        read(
            "net",
            &[("layers.0.w", one), ("layers.2.w", one), ("model", one)],
        )
        .ends(2, "nothing in it is named `layers.1.w`");
        read(
            "net",
            &[("layers.0.w", one), ("layers.1.w", &[]), ("model", one)],
        )
        .ends(2, "that of `layers.1.w` is [0]");
        read("net", &[("layers.w", one), ("model", one)])
            .ends(2, "`layers.w` is [1]f32, where [][]f32 is wanted");
        read(
            "beside",
            &[("x", one), ("p.0", one), ("p.1", one), ("p.2", one)],
        )
        .ends(2, "`p.2`, which is past the end");
    }
}

#[test]
fn safetensors_go_by_name_and_must_be_whole() {
    let (x, y): (&[f64], &[f64]) = (&[1.0, 2.0], &[0.5, 1.5]);
    let read = |bytes: &[u8]| read("columns", "a.safetensors", bytes);
    let whole = safetensors(&[("y", y), ("x", x)]);
    read(&whole).gives(COLUMNS);
    read(&safetensors(&[("arr_1", y), ("arr_0", x)])).gives(COLUMNS);
    read(&safetensors(&[("a", x), ("b", y)]))
        .ends(2, "nothing in it is named `x`. It has `a`, `b`");
    read(&safetensors(&[("x", y), ("y", y)])).ends(2, "in `x`, 0.5f32 would become 0i32");
    for length in [0, 7, 20, whole.len() - 1] {
        read(&whole[..length]).ends(2, "not a whole .safetensors file");
    }
    read(b"version https://git-lfs.github.com/spec/v1\n").ends(2, "git lfs pull");
}

#[test]
fn images_of_every_depth_keep_their_brightness() {
    let deep = png([1, 3], 16, false, &[&[1, 44, 128, 0, 255, 255]]);
    read("grey", "a.png", &deep).ends(2, "the sample 300");
    read_with("grey", "a.png", &deep, "--lossy").gives("[[1u8, 128u8, 255u8]]");
    read(
        "mask",
        "a.png",
        &png([2, 2], 1, false, &[&[0b1000_0000], &[0b0100_0000]]),
    )
    .gives("[[true, false], [false, true]]");
    read("mask", "a.png", &png([1, 1], 8, false, &[&[128]])).ends(2, "--lossy");
    let interlaced = png(
        [3, 3],
        8,
        true,
        &[&[1], &[3], &[7, 9], &[2], &[8], &[4, 5, 6]],
    );
    read("grey", "a.png", &interlaced).gives("[[1u8, 2u8, 3u8], [4u8, 5u8, 6u8], [7u8, 8u8, 9u8]]");
}

#[test]
fn large_files_stream_past_whole() {
    let numbers: Vec<String> = (0..200_000).map(|number| number.to_string()).collect();
    let rows: String = numbers
        .chunks(2)
        .map(|row| row.join(",") + "\r\n")
        .collect();
    read("corners", "a.csv", rows.as_bytes()).gives("100000i64\n0i32\n199999i32");
    read("corners", "a.csv", format!("{rows},\r\n1,2").as_bytes())
        .ends(2, "on line 100001, in column 1");
    read(
        "ends",
        "a.csv",
        format!("{},", numbers.join(",")).as_bytes(),
    )
    .gives("200000i64\n0i32\n199999i32");
    read(
        "ends",
        "a.in",
        format!("[{}]", numbers.join(",\n")).as_bytes(),
    )
    .gives("200000i64\n0i32\n199999i32");
    read(
        "ends",
        "a.in",
        format!("[{}, x]", numbers.join(",\n")).as_bytes(),
    )
    .ends(2, "line 200000, column 9");
    let pairs = format!("[({}, true)]", numbers[..5000].join(", true), ("));
    read("last_pair", "a.in", pairs.as_bytes()).gives("5000i64\n4999i32");
}

#[test]
fn doubtful_csv_is_refused_by_line() {
    for (text, words) in [
        ("1;2\n\n1,234;3", "on line 3, the comma in `1,234`"),
        ("1,2\n3", "on line 2, in column 2, a value is missing"),
        ("1,x\n3,4", "on line 1, in column 2, `x`"),
        (",a\n4,1", "row index"),
        ("1,2\n,\n3,4", "on line 2, in column 1, a value is missing"),
        ("1,2\n3,4\n,", "on line 3, in column 1, a value is missing"),
        ("a,b\n,\n3,4", "on line 2, in column 1, a value is missing"),
        (
            "a\n1\n\"\"\n3",
            "on line 3, in column 1, a value is missing",
        ),
        ("\"\"\n1\n3", "on line 1, in column 1, a value is missing"),
        ("land,2020,2021\nFR,1,2", "on line 1, in column 1, `land`"),
        ("name,a\nLee,1\nTotal,1", "line 3 seems to hold the totals"),
        ("0,1\n0.5,1.0", "the numbers that pandas gives"),
    ] {
        read("matrix", "a.csv", text.as_bytes()).ends(2, words);
    }
    read("columns", "a.csv", b"x,y\n1.5,1\n2,2\n")
        .ends(2, "on line 2, in column 1, 1.5f64 would become 1i32");
}

#[test]
fn results_come_back_from_every_format() {
    let folder = Folder::with(&[("p.fut", PROGRAM), ("a.in", MATRIX.as_bytes())]);
    let run = |rest: &str| folder.arrc(&format!("run p.fut --backend interp -e {rest}"));
    for file in [
        "o.npy",
        "o.npz",
        "o.safetensors",
        "o.safetensors.gz",
        "o.csv",
        "o.tsv.gz",
        "o.out",
    ] {
        run(&format!("matrix a.in -o {file}")).gives("");
        run(&format!("matrix {file}")).gives(MATRIX);
    }
    run("columns [1] [2] -o two.npz").gives("");
    run("columns two.npz").gives("[1i32]\n[2.0f32]");
    for file in ["r.npz", "r.safetensors"] {
        run(&format!("beside [1] ([2],[3]) -o {file}")).gives("");
        run(&format!("beside {file}")).gives("[1i32]\n([2.0f32], [3.0f32])");
        run(&format!("net {{layers=[{{w=[1]}}],model=[2]}} -o {file}")).gives("");
        run(&format!("net {file}")).gives("{layers = [{w = [1.0f32]}], model = [2.0f32]}");
    }
    run("colours [[0x010203,0xff0000]] -o o.png").gives("");
    run("channels o.png").gives("[[[1u8, 2u8, 3u8], [255u8, 0u8, 0u8]]]");
    run("matrix o.png").ends(2, "lose its colour");
    run("matrix a.in -o o.png").ends(2, "2.5f32 is outside");
    run("colours o.png").gives("[[66051u32, 16711680u32]]");
}

#[test]
fn a_large_npy_stays_in_its_file_and_unchanged() {
    let program = b"entry sum (xs: []f64) = f64.sum xs
entry consume (xs: *[]f64) = f64.sum (opaque (xs with [7] = 0))
entry narrow (xs: []f32) = last xs";
    let mut file = npy(
        "{'descr': '<f8', 'fortran_order': False, 'shape': (9000000,), }",
        &[],
    );
    file.extend(2f64.to_le_bytes().repeat(9_000_000));
    let folder = Folder::with(&[
        ("p.fut", program),
        ("a.npy", &file),
        ("cut.npy", &file[..file.len() - 8]),
    ]);
    for backend in ["cpu", "gpu"] {
        let run = |rest: &str| folder.arrc(&format!("run p.fut --backend {backend} -e {rest}"));
        run("consume a.npy").gives("17999998.0f64");
        run("sum a.npy").gives("18000000.0f64");
    }
    folder.arrc("run p.fut -e narrow a.npy").gives("2.0f32");
    folder
        .arrc("run p.fut -e sum cut.npy")
        .ends(2, "71999992 bytes follow");
    assert!(std::fs::read(folder.path().join("a.npy")).unwrap() == file);
}
