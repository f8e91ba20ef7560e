//! PNG images.
//!
//! `[h][w]u32` is colour, as 0xRRGGBB. Any other matrix is grey. `[h][w][c]` has the image's own channels.
//! Floats run from 0 to 1, and `bool` is black or white. Integers hold the samples as they are, or with
//! `--lossy` scaled to a type that is too narrow for them.

use super::binding::{Parsed, Wanted};
use super::convert::{convert, range, store, zeros};
use super::input::Seekable;
use arrc_values::{Array, Scalar, ScalarType};
use png::{BitDepth, ColorType};

/// The passes of an interlaced image: the first row and the step between rows, and the same for columns.
const ADAM7: [[usize; 4]; 7] = [
    [0, 8, 0, 8],
    [0, 8, 4, 8],
    [4, 8, 0, 4],
    [0, 4, 2, 4],
    [2, 4, 0, 2],
    [0, 2, 1, 2],
    [1, 2, 0, 1],
];

/// Turns the pixels of one image into elements.
struct Pixels<'a> {
    wanted: &'a Wanted<'a>,
    lossy: bool,
    /// The sample that stands for white.
    full: u16,
}

pub fn read(input: Box<dyn Seekable>, wanted: &Wanted, lossy: bool) -> Parsed<Array> {
    let damaged = |error: png::DecodingError| format!("it is not a whole PNG image ({error})");
    let mut decoder = png::Decoder::new(input);
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let ((colour, depth), info) = (reader.output_color_type(), reader.info());
    let (height, width, channels) = (info.height as usize, info.width as usize, colour.samples());
    let (sample_bytes, full) = if depth == BitDepth::Sixteen {
        (2, u16::MAX)
    } else {
        (1, u8::MAX.into())
    };
    let shape = if wanted.rank == 2 {
        vec![height, width]
    } else {
        vec![height, width, channels]
    };
    let (pixels, mut bytes) = (
        Pixels {
            wanted,
            lossy,
            full,
        },
        zeros(wanted.element, &shape)?,
    );

    let passes = if info.interlaced {
        &ADAM7[..]
    } else {
        &[[0, 1, 0, 1]]
    };
    for &[top, down, left, across] in passes.iter().filter(|pass| pass[2] < width) {
        for row in (top..height).step_by(down) {
            let data = reader
                .next_row()
                .map_err(damaged)?
                .ok_or("it ends before its last row")?
                .data();
            for (pixel, column) in data
                .chunks_exact(channels * sample_bytes)
                .zip((left..width).step_by(across))
            {
                let mut samples = [0; 4];
                for (sample, stored) in samples.iter_mut().zip(pixel.chunks_exact(sample_bytes)) {
                    *sample = stored
                        .iter()
                        .fold(0, |bits, &byte| bits << 8 | u16::from(byte));
                }
                let position = row * width + column;
                if wanted.rank == 2 {
                    store(&mut bytes, position, pixels.whole(&samples[..channels])?);
                    continue;
                }
                for (channel, &sample) in samples[..channels].iter().enumerate() {
                    store(
                        &mut bytes,
                        position * channels + channel,
                        pixels.level(sample)?,
                    );
                }
            }
        }
    }
    Array::new(wanted.element, shape, bytes).ok_or_else(|| "it is too large".into())
}

impl Pixels<'_> {
    /// A pixel as one element of a matrix.
    fn whole(&self, samples: &[u16]) -> Parsed<Scalar> {
        let (colour, alpha) = samples.split_at(if samples.len() < 3 { 1 } else { 3 });
        let [red, green, blue] = [0, 1, 2].map(|channel| u32::from(colour[channel % colour.len()]));
        let is_packed = self.wanted.element == ScalarType::U32;
        let lost = match alpha {
            _ if self.lossy => None,
            [alpha] if *alpha != self.full => Some("transparency"),
            _ if is_packed => (self.full > 255).then_some("low bits"),
            _ => (red != green || green != blue).then_some("colour"),
        };
        if let Some(what) = lost {
            return Err(format!(
                "a matrix would lose its {what}. Take an array of three dimensions, or pass `--lossy`"
            ));
        }
        if is_packed {
            let bits = [red, green, blue]
                .into_iter()
                .fold(0, |bits, own| bits << 8 | self.scaled(own.into(), 255));
            return Ok(Scalar::from_bits(ScalarType::U32, bits));
        }
        self.level(((299 * red + 587 * green + 114 * blue + 500) / 1000) as u16)
    }

    fn scaled(&self, level: u64, white: u64) -> u64 {
        (level * white + u64::from(self.full) / 2) / u64::from(self.full)
    }

    fn level(&self, level: u16) -> Parsed<Scalar> {
        let element = self.wanted.element;
        match range(element) {
            _ if element.is_float() => Ok(Scalar::from_f64(
                element,
                f64::from(level) / f64::from(self.full),
            )),
            None if level == self.full => Ok(true.into()),
            Some((_, most)) if most >= self.full.into() => {
                Ok(Scalar::from_bits(element, level.into()))
            }
            Some((_, most)) if self.lossy => Ok(Scalar::from_bits(
                element,
                self.scaled(level.into(), most as u64),
            )),
            Some((_, most)) if most < level.into() => Err(format!(
                "it has the sample {level}, which does not fit {element}. To scale the image, pass `--lossy`"
            )),
            _ => convert(
                Scalar::from_bits(ScalarType::U16, level.into()),
                element,
                self.lossy,
            ),
        }
    }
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
        let level = match value.float() {
            Some(level) => (255.0 * level).round(),
            None if value.ty() == ScalarType::Bool => 255.0 * value.bits() as f64,
            None => value.integer().map_or(f64::NAN, |level| level as f64),
        };
        match value.bits().to_be_bytes() {
            // Programs that pack an alpha channel mostly make it opaque.
            [.., 0 | 255, red, green, blue] if is_packed => data.extend([red, green, blue]),
            [.., red, green, blue] if is_packed && lossy => data.extend([red, green, blue]),
            [.., high, low] if is_deep => data.extend([high, low]),
            _ if !is_packed && (lossy || (0.0..=255.0).contains(&level)) => data.push(level as u8),
            _ => {
                return Err(format!(
                    "{value} is outside an image's range. To clamp it, pass `--lossy`"
                ));
            }
        }
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_depth(if is_deep {
        BitDepth::Sixteen
    } else {
        BitDepth::Eight
    });
    let written = encoder.write_header().and_then(|mut writer| {
        writer
            .write_image_data(&data)
            .and_then(|()| writer.finish())
    });
    written.map(|()| bytes).map_err(|error| error.to_string())
}
