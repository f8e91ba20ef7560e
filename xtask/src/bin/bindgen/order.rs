//! Puts similar functions next to each other. gzip looks back only 32 KB, and a generic function's copies are otherwise
//! far apart. This takes a twelfth off the compiler's download.

use std::collections::HashMap;

/// A run of bytes that more functions have than this says nothing about which are alike.
const MOST_HOLDERS: usize = 100;
/// What a function has in common with one this many bytes back counts for about a third.
const MEMORY: f32 = 4000.0;

type Run = [u8; 6];

/// Each different one.
fn runs(body: &[u8]) -> Vec<Run> {
    let mut all = Vec::from_iter(body.array_windows().copied());
    all.sort_unstable();
    all.dedup();
    all
}

/// The bodies' positions. Each next one is that which shares most rare runs, for its size, with those just before it.
pub fn by_likeness(bodies: &[&[u8]]) -> Vec<usize> {
    let mut holders: HashMap<Run, Vec<usize>> = HashMap::new();
    for (position, body) in bodies.iter().enumerate() {
        for run in runs(body) {
            holders.entry(run).or_default().push(position);
        }
    }
    holders.retain(|_, own| (2..=MOST_HOLDERS).contains(&own.len()));

    let (mut order, mut left) = (Vec::new(), Vec::from_iter(0..bodies.len()));
    let mut scores = vec![0f32; bodies.len()];
    while let Some(best) =
        (0..left.len()).max_by(|a, b| scores[left[*a]].total_cmp(&scores[left[*b]]))
    {
        let next = left.swap_remove(best);
        order.push(next);
        let fading = (-(bodies[next].len() as f32) / MEMORY).exp();
        for score in &mut scores {
            // Arithmetic on denormals is slow.
            *score = if *score < 1e-9 { 0.0 } else { *score * fading };
        }
        for sharers in runs(bodies[next]).iter().filter_map(|run| holders.get(run)) {
            for other in sharers {
                scores[*other] += ((sharers.len() * (bodies[*other].len() + 20)) as f32)
                    .sqrt()
                    .recip();
            }
        }
    }
    order
}
