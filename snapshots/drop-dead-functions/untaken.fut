#[noinline]
def unused (x: i32) = x + 1
def main x = if x != x then unused x else x
