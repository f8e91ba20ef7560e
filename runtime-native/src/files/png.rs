//! PNG images.
//!
//! `[h][w]u32` is colour, as 0xRRGGBB. Any other matrix is grey. `[h][w][c]` has the image's own channels.
//! Floats run from 0 to 1, and integers hold the samples as they are.

use super::{Parsed, Wanted};
use arrc_values::{Array, Operator, Scalar, ScalarType};
use png::{BitDepth, ColorType};

const MOST_BYTES: usize = 1 << 30;

pub fn read(bytes: &[u8], wanted: &Wanted, lossy: bool) -> Parsed<Array> {
    let damaged = |error: png::DecodingError| format!("it is not a whole PNG image ({error})");
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut data = vec![0; reader.output_buffer_size().filter(|&size| size <= MOST_BYTES).ok_or("it is too large")?];
    let frame = reader.next_frame(&mut data).map_err(damaged)?;
    let (channels, is_deep) = (frame.color_type.samples(), frame.bit_depth == BitDepth::Sixteen);
    let full = if is_deep { 65535 } else { 255 };
    let sample =
        |at: usize| if is_deep { u64::from(data[2 * at]) << 8 | u64::from(data[2 * at + 1]) } else { data[at].into() };
    let colour =
        |pixel: usize| [0, 1, 2].map(|channel| sample(pixel * channels + if channels < 3 { 0 } else { channel }));
    let mut shape = vec![frame.height as usize, frame.width as usize];
    let (pixels, is_packed) = (0..shape[0] * shape[1], (wanted.element, wanted.rank) == (ScalarType::U32, 2));
    if wanted.rank == 2 && !lossy {
        let loss = [
            (
                channels % 2 == 0 && pixels.clone().any(|pixel| sample((pixel + 1) * channels - 1) != full),
                "transparency",
            ),
            (
                !is_packed && pixels.clone().map(colour).any(|[red, green, blue]| red != green || green != blue),
                "colour",
            ),
            (is_packed && is_deep, "low bits"),
        ];
        if let Some((_, what)) = loss.iter().find(|(lost, _)| *lost) {
            return Err(format!(
                "a matrix would lose its {what}. Take an array of three dimensions, or pass `--lossy`"
            ));
        }
    }
    if is_packed {
        return Ok(Array::from_fn(ScalarType::U32, shape, |pixel| {
            colour(pixel).iter().fold(0, |bits, own| bits << 8 | (own * 255 / full))
        }));
    }
    shape.extend((wanted.rank != 2).then_some(channels));
    let grey = |[red, green, blue]: [u64; 3]| (299 * red + 587 * green + 114 * blue + 500) / 1000;
    let element = if wanted.element.is_float() { wanted.element } else { ScalarType::U16 };
    Ok(Array::from_fn(element, shape, |at| {
        let level = if wanted.rank == 2 { grey(colour(at)) } else { sample(at) };
        if element.is_float() { Scalar::from_f64(element, level as f64 / full as f64).bits() } else { level }
    }))
}

pub fn write(array: &Array, lossy: bool) -> Parsed<Vec<u8>> {
    let is_packed = array.element() == ScalarType::U32 && array.shape().len() == 2;
    let (height, width, colour) = match *array.shape() {
        [height, width] if is_packed => (height, width, ColorType::Rgb),
        [height, width] | [height, width, 1] => (height, width, ColorType::Grayscale),
        [height, width, 2] => (height, width, ColorType::GrayscaleAlpha),
        [height, width, 3] => (height, width, ColorType::Rgb),
        [height, width, 4] => (height, width, ColorType::Rgba),
        _ => {
            return Err(format!(
                "a {} is not an image, which has rows, columns and up to four channels",
                array.type_name()
            ));
        }
    };
    let is_deep = array.element() == ScalarType::U16;
    let mut data = Vec::new();
    for value in array.scalars() {
        let level = Operator::Convert(ScalarType::F64).apply(&[value]).float().unwrap_or_default();
        let level = if value.ty().is_integer() { level } else { (255.0 * level).round() };
        match value.bits().to_be_bytes() {
            // Programs that pack an alpha channel mostly make it opaque.
            [.., 0 | 255, red, green, blue] if is_packed => data.extend([red, green, blue]),
            [.., red, green, blue] if is_packed && lossy => data.extend([red, green, blue]),
            [.., high, low] if is_deep => data.extend([high, low]),
            _ if !is_packed && (lossy || (0.0..=255.0).contains(&level)) => data.push(level as u8),
            _ => return Err(format!("{value} is outside an image's range. To clamp it, pass `--lossy`")),
        }
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_depth(if is_deep { BitDepth::Sixteen } else { BitDepth::Eight });
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&data).and_then(|()| writer.finish()));
    written.map(|()| bytes).map_err(|error| error.to_string())
}
