module squares (N: numeric) = {def square x = x N.* x}
module bytes = squares u8

def main x = bytes.square x
