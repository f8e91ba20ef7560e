import "units"

def square (side: length) = side * side * scale

entry hidden (x: i32) = x
