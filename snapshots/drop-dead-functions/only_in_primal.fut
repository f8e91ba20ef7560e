#[noinline]
def offset (x: f32) = x + 1
def main x = jvp (\y -> y + offset x) x 1
