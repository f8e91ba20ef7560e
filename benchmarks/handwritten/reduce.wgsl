// input 16777216
// launch runs 128
// launch finish 1

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(2) var<storage, read> xs: array<f32>;
@group(0) @binding(1) var<storage, read_write> totals: array<f32>;

const RUN = 131072u;

@compute @workgroup_size(8)
fn runs(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var total = 0f;
  for (var i = group.x * RUN + lane; i < (group.x + 1) * RUN; i += 32) {
    total += (xs[i] + xs[i + 8]) + (xs[i + 16] + xs[i + 24]);
  }
  totals[group.x * 8 + lane] = total;
}

@compute @workgroup_size(1)
fn finish() {
  var total = 0f;
  for (var i = 0u; i < 1024; i++) {
    total += totals[i];
  }
  result[0] = total;
}
