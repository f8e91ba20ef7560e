def square (x: i32) = x * x
#[noinline]
def kept (x: i32) = x + 1
def main x = square (kept x)
