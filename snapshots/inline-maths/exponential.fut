def main (x: f32) = f32.exp x
