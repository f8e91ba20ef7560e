#[noinline]
def unused (x: i32) = x + 1
def main x = if false then unused x else x
