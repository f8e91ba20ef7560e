def main (x: u8) = x + 256
