#[noinline]
def next (x: i32) = x + 1
def main x = next (next x)
