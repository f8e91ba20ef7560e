// input 16000000
// launch sums 125
// launch carries 1
// launch prefixes 125

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(2) var<storage, read> xs: array<f32>;
@group(0) @binding(1) var<storage, read_write> totals: array<f32>;

const CHUNK = 16000u;

@compute @workgroup_size(8)
fn sums(@builtin(global_invocation_id) thread: vec3u) {
  var total = 0f;
  for (var i = thread.x * CHUNK; i < (thread.x + 1) * CHUNK; i += 4) {
    total += (xs[i] + xs[i + 1]) + (xs[i + 2] + xs[i + 3]);
  }
  totals[thread.x] = total;
}

@compute @workgroup_size(1)
fn carries() {
  var before = 0f;
  for (var i = 0u; i < 1000; i++) {
    let own = totals[i];
    totals[i] = before;
    before += own;
  }
}

@compute @workgroup_size(8)
fn prefixes(@builtin(global_invocation_id) thread: vec3u) {
  var total = totals[thread.x];
  for (var i = thread.x * CHUNK; i < (thread.x + 1) * CHUNK; i += 2) {
    let first = total + xs[i];
    total = first + xs[i + 1];
    result[i] = first;
    result[i + 1] = total;
  }
}
