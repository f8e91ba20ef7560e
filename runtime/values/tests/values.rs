use arrc_values::format::{Style, read_arguments, write_results};
use arrc_values::{
    Operator, Parameter, Scalar, ScalarType, ScalarType::*, Signature, Size, ValueType,
};

fn apply(expression: &str) -> String {
    let mut words = expression.split(' ');
    let operator = Operator::from_name(words.next().unwrap()).unwrap();
    operator
        .apply(&words.map(|word| word.parse().unwrap()).collect::<Vec<_>>())
        .to_string()
}

#[test]
fn operators_follow_the_language() {
    for (expression, expected) in [
        ("divide -7 2", "-4i32"),
        ("modulo -7 2", "1i32"),
        ("modulo 7 -2", "-1i32"),
        ("quotient -7 2", "-3i32"),
        ("remainder -7 2", "-1i32"),
        ("divide -128i8 -1i8", "-128i8"),
        ("modulo -128i8 -1i8", "0i8"),
        ("divide 200u8 0u8", "0u8"),
        ("power 3u8 200u8", "161u8"),
        ("power -2i64 3i64", "-8i64"),
        ("shift_right -8i16 1i16", "-4i16"),
        ("shift_right_logical -8i16 1i16", "32764i16"),
        ("multiply_high -1i64 2i64", "-1i64"),
        ("leading_zeros 1u16", "15i32"),
        ("sign -5i8", "-1i8"),
        ("not true", "false"),
        ("less false true", "true"),
        ("to_u64 -1i8", "18446744073709551615u64"),
        ("to_i32 f32.inf", "0i32"),
        ("to_i8 -2.9", "-2i8"),
        ("to_f16 1.00048828125000001e0", "1.0f16"),
        ("to_f16 1.000488281251", "1.001f16"),
        ("min f32.nan 1f32", "1.0f32"),
        ("modulo -1.0 3.0", "2.0f64"),
        ("round 2.5", "2.0f64"),
        ("sin_pi 1.0", "0.0f64"),
        ("cos_pi 1e300", "1.0f64"),
        ("digamma 1f32", "-0.5772157f32"),
        ("next_after 0f16 -1f16", "-6e-8f16"),
    ] {
        assert_eq!(apply(expression), expected, "{expression}");
    }
}

#[test]
fn scalars_read_back_exactly() {
    let mut bits = 1u64;
    for round in 0..65536 {
        bits = bits
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let ty = ScalarType::ALL[round % 12];
        for scalar in [
            Scalar::from_bits(ty, bits.rotate_left(32)),
            Scalar::from_bits(F16, round as u64),
        ] {
            assert!(
                scalar.to_string().parse() == Ok(scalar) || scalar.float().is_some_and(f64::is_nan),
                "{scalar}"
            );
        }
    }
}

fn identity(types: &[ValueType]) -> Signature {
    let parameter = |(ty, name): (&ValueType, char)| Parameter {
        name: name.into(),
        ty: ty.clone(),
        consumed: false,
    };
    let result = if let [only] = types {
        only.clone()
    } else {
        ValueType::tuple(types.to_vec())
    };
    Signature::new(types.iter().zip('a'..).map(parameter).collect(), result)
}

fn echo(types: &[ValueType], input: impl AsRef<[u8]>) -> String {
    let signature = identity(types);
    let leaves = match read_arguments(&signature, input.as_ref()) {
        Ok(leaves) => leaves,
        Err(error) => return error.to_string(),
    };
    if let Err(failure) = signature.check_arguments(&leaves) {
        return failure.to_string();
    }
    let binary = write_results(&signature, &leaves, Style::Binary);
    assert_eq!(read_arguments(&signature, &binary).unwrap(), leaves);
    String::from_utf8(write_results(&signature, &leaves, Style::Text)).unwrap()
}

#[test]
fn text_is_read_as_people_save_it() {
    let types = [ValueType::array(F32, 2), ValueType::array(U8, 0)];
    let clean = "[[+1, 2.5], [0x1.8p1, -f32.inf]] -- café\n0xff";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for input in [
        clean.into(),
        format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n\t")).into_bytes(),
        utf16,
    ] {
        assert_eq!(
            echo(&types, input),
            "[[1.0f32, 2.5f32], [3.0f32, -f32.inf]]\n255u8\n"
        );
    }
    assert_eq!(
        echo(&types, b"empty([2][0]f32) b\x02\x00  u8\x07"),
        "empty([2][0]f32)\n7u8\n"
    );
}

#[test]
fn records_and_sums_use_source_syntax() {
    let row = ValueType::array(I32, 1);
    let sum = ValueType::Sum(vec![
        ("none".into(), vec![]),
        ("some".into(), vec![row, ValueType::Scalar(I8)]),
    ]);
    let record = ValueType::Record(vec![("x".into(), sum), ("y".into(), ValueType::tuple([]))]);
    assert_eq!(
        echo(
            &[ValueType::Array(Size::Any, record.into())],
            "[{y = (), x = #none}, {x = #some [1, 2] -3, y = ()}]"
        ),
        "[{x = #none, y = ()}, {x = #some [1i32, 2i32] (-3i8), y = ()}]\n"
    );
}

#[test]
fn bad_input_is_explained() {
    let sized = ValueType::Array(Size::Named("n".into()), ValueType::array(I8, 1).into());
    let inputs: [&[u8]; 10] = [
        b"[[1]]",
        b"[[1]] [[2]] 3",
        b"[[1]] [[2], [3]]",
        b"[[1],\n [2, 3]]",
        b"[1]",
        b"[[1i32]]",
        b"[[300]]",
        b"[[1.5]]",
        b"[[1, 2",
        b"b\x02\x02  i8\xff\xff\xff\xff\0\0\0\0\xff\xff\xff\xff\0\0\0\0\x01",
    ];
    insta::assert_snapshot!(
        inputs
            .map(|input| echo(&[sized.clone(), sized.clone()], input))
            .join("\n")
    );
}
