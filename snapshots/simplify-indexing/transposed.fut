def main (xss: [3][4]i32) = (transpose xss)[1][2]
