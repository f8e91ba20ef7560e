// input 16777216
// launch main 128

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(2) var<storage, read> xs: array<f32>;

const RUN = 131072u;

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  for (var i = group.x * RUN + lane; i < (group.x + 1) * RUN; i += 16) {
    result[i] = 2 * xs[i] + 1;
    result[i + 8] = 2 * xs[i + 8] + 1;
  }
}
