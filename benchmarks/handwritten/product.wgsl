// input 768 768
// input 768 768
// launch main 2304

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(2) var<storage, read> xs: array<f32>;
@group(0) @binding(3) var<storage, read> ys: array<f32>;

const N = 768u;

fn rows(at: u32) -> vec4f {
  return vec4f(xs[at], xs[at + N], xs[at + 2 * N], xs[at + 3 * N]);
}

fn store(at: u32, totals: mat4x4f) {
  for (var row = 0u; row < 16; row++) {
    result[at + row * N] = totals[row / 4][row % 4];
  }
}

// A thread has 16 rows of two columns. All threads of a workgroup read the same rows.
@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let top = group.x / (N / 16) * 16 * N;
  let column = group.x % (N / 16) * 16 + lane;
  var left = mat4x4f();
  var right = mat4x4f();
  var at = top;
  for (var below = column; below < N * N; below += N) {
    let tile = mat4x4f(rows(at), rows(at + 4 * N), rows(at + 8 * N), rows(at + 12 * N));
    left += tile * ys[below];
    right += tile * ys[below + 8];
    at++;
  }
  store(top + column, left);
  store(top + column + 8, right);
}
