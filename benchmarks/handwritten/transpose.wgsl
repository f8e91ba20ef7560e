// input 3200 3200
// launch main 200

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(2) var<storage, read> xs: array<f32>;

const N = 3200u;

// A workgroup writes 16 rows, so that it uses the whole of each cache line that it reads.
@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  for (var column = lane; column < N; column += 8) {
    for (var step = 0u; step < 16; step++) {
      let row = group.x * 16 + step;
      result[row * N + column] = xs[column * N + row];
    }
  }
}
